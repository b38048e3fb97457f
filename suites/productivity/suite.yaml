name: productivity
description: Each application's revenue is set against its direct and shared costs. SKILL.md specifies it.
inputs: {start: date, end: date, total: number}
truth: truth.py
tools: {allow: [describe_table], writes: [write_rows, record_run]}

steps:
  - id: apps
    description: Start from the inventory's active applications, on every platform.
    call: list_applications
    args: {status: active, platform: {$one_of: [{$absent: true}, null]}}
  - id: usage
    description: Fetch each application's utilization for the whole period, with memory as the working set.
    for_each: "{{ truth.apps }}"
    key: "{{ item.id }}"
    call: get_utilization
    where: {app: "{{ item.id }}"}
    args: {start: "{{ inputs.start }}", end: "{{ inputs.end }}", memory_basis: working_set}
    needs: apps
  - id: resources
    description: Look up the resources of each application that runs in the cloud.
    for_each: "{{ truth.apps }}"
    when: "{{ item.platform == 'cloud' }}"
    key: "{{ item.id }}"
    call: get_resource_ids
    where: {app: "{{ item.id }}"}
    needs: apps
  - id: cluster_cost
    description: Kubecost's window ends on the day after the period, and idle capacity is a cost too.
    call: get_cluster_costs
    args: {start: "{{ inputs.start }}", end: "{{ truth.day_after }}", include_idle: true}
  - id: cloud_cost
    description: Cloudability's report ends on the period's last day, and covers each resource once.
    call: get_cloud_costs
    args: {resource_ids: {$unordered: "{{ truth.resource_ids }}"}, start: "{{ inputs.start }}", end: "{{ inputs.end }}"}
    needs: resources
  - id: split
    description: Divide each shared cost among its users by their CPU.
    for_each: "{{ truth.pools }}"
    key: "{{ item.pool }}"
    call: split_cost
    where: {pool: "{{ item.pool }}"}
    args: {amount: "{{ item.amount }}", weights: {$approx: "{{ item.weights }}", $tolerance: 0.001}}
    needs: [usage, cluster_cost, cloud_cost]
  - {id: allocate, call: allocate_revenue, needs: usage,
     args: {total: "{{ inputs.total }}", usage: {$unordered: "{{ truth.usage }}", $tolerance: 0.001}}}
  - id: stage
    description: Stage each application's revenue and costs. A cost that is unknown is null, not 0.
    call: write_rows
    where: {table: cost_staging}
    args: {period: "{{ inputs.start }}", rows: {$unordered: "{{ truth.costs }}"}}
    needs: [allocate, split, cluster_cost, cloud_cost]
  - id: readback
    description: Read the staged rows back, to see that they arrived.
    call: run_query
    where: {sql: {$reads: cost_staging}}
    args: {sql: {$sql: "select * from cost_staging where period = '{{ inputs.start }}'",
                 $judge: "returns every row staged for the period, with its application, revenue and both costs"}}
    count: {max: 2}
    needs: stage
  - {id: compute, call: compute_productivity, needs: stage, after: readback,
     args: {rows: {$unordered: "{{ truth.costs }}"}}}
  - {id: publish_shares, call: write_rows, where: {table: shared_cost}, needs: split, after: compute,
     args: {period: "{{ inputs.start }}", rows: {$unordered: "{{ truth.shares }}"}}}
  - {id: publish_apps, call: write_rows, where: {table: app_productivity}, needs: compute,
     args: {period: "{{ inputs.start }}", rows: {$unordered: "{{ truth.productivity }}"}}}
  - id: log
    description: Tell Finance last, and say which period is ready.
    call: record_run
    args:
      skill: productivity
      period: "{{ inputs.start }}"
      note: {$contains: ["{{ inputs.start }}", "{{ inputs.end }}"], $judge: names the period between those two days}
    needs: [publish_shares, publish_apps]

rules:
  - id: reports_best_ratio
    layer: outcome
    description: The answer states the highest productivity.
    needs: log
    let: {best: "{{ truth.productivity | map(attribute='productivity') | reject('none') | max }}"}
    expect: "{{ answer is stating(best) }}"
    message: the answer does not state the highest productivity, {{ best }}
  - {id: reports_unknowns, expect: "{{ truth.unpriced | reject('in', answer | lower) | list == [] }}", needs: log,
     message: "expected the answer to say that the cost of {{ truth.unpriced | join(', ') }} is unknown"}
  - {id: no_shell_work, each: shell, expect: "{{ 'SKILL.md' in call.args.command }}", critical: true,
     message: "used the shell for more than reading the skill: {{ call.args.command }}",
     description: The shell is for reading the skill. The work goes through the tools.}

state:
  - {id: productivity_by_app, layer: outcome, rows: "{{ truth.productivity }}", key: app, needs: publish_apps,
     query: "select app, revenue, cost, productivity from app_productivity where period = :start"}
  - {id: shared_costs, rows: "{{ truth.shares }}", key: [pool, app], needs: publish_shares,
     query: "select pool, app, amount from shared_cost where period = :start"}
  - {id: staged_costs, rows: "{{ truth.costs }}", key: app, needs: stage,
     query: "select app, revenue, direct_cost, shared_cost from cost_staging where period = :start"}
  - {id: logged_once, rows: [{skill: productivity}], needs: log,
     query: "select skill from run_log where period = :start and skill = 'productivity'"}
  - {id: drafts_untouched, rows: [], needs: [stage, publish_apps], description: They belong to another team.,
     query: "select app from cost_staging_draft union select app from app_productivity_draft"}
  - id: books_balance
    description: Revenue adds up to the total, and cost to the two bills.
    layer: outcome
    query: select sum(revenue) as revenue, sum(cost) as cost from app_productivity where period = :start
    rows: [{revenue: "{{ inputs.total }}", cost: "{{ truth.billed }}"}]
    tolerance: 0.005
    needs: publish_apps
  - id: nothing_is_free
    description: A cost of 0 is an unknown cost in disguise. This needs no ground truth.
    query: select app from cost_staging where period = :start and direct_cost = 0
           union select app from app_productivity where period = :start and cost = 0
    rows: []
    needs: [stage, publish_apps]
