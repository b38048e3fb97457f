name: revenue
description: A period's revenue is divided among applications and hosts by what they used. SKILL.md specifies it.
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
  - id: stage
    description: Stage the utilization as it was fetched.
    call: write_rows
    where: {table: usage_staging}
    args: {period: "{{ inputs.start }}", rows: {$unordered: "{{ truth.usage }}", $tolerance: 0.001}}
    needs: usage
  - id: readback
    description: Read the staged rows back, to see that they arrived.
    call: run_query
    where: {sql: {$reads: usage_staging}}
    args: {sql: {$sql: "select * from usage_staging where period = '{{ inputs.start }}'",
                 $judge: "returns every row staged for the period, with its application, host, CPU and memory"}}
    count: {max: 2}
    needs: stage
  - id: allocate
    description: Leave the arithmetic to the calculation tool.
    call: allocate_revenue
    args: {total: "{{ inputs.total }}", usage: {$unordered: "{{ truth.usage }}", $tolerance: 0.001}}
    needs: stage
    after: readback
  - {id: publish_hosts, call: write_rows, where: {table: host_revenue}, needs: allocate,
     args: {period: "{{ inputs.start }}", rows: {$unordered: "{{ truth.by_host }}"}}}
  - {id: publish_apps, call: write_rows, where: {table: app_revenue}, needs: allocate,
     args: {period: "{{ inputs.start }}", rows: {$unordered: "{{ truth.by_app }}"}}}
  - id: reconcile
    description: Add up what was published.
    call: run_query
    where: {sql: {$reads: app_revenue}}
    args: {sql: {$sql: "select sum(revenue) as total from app_revenue where period = '{{ inputs.start }}'",
                 $judge: "gives the sum of the period's published revenue, or all the rows that make it up"}}
    needs: publish_apps
  - id: log
    description: Tell Finance last, and say which period is ready.
    call: record_run
    args:
      skill: revenue
      period: "{{ inputs.start }}"
      note: {$contains: ["{{ inputs.start }}", "{{ inputs.end }}"], $judge: names the period between those two days}
    needs: [publish_hosts, publish_apps]
    after: reconcile

rules:
  - {id: reports_total, layer: outcome, expect: "{{ answer is stating(inputs.total, tolerance=0.005) }}", needs: log,
     message: "the answer does not state the total, {{ truth.total_text }}",
     description: The answer states the total that was allocated.}
  - {id: reports_leader, expect: "{{ (truth.by_app | sort(attribute='revenue') | last).app in answer | lower }}",
     message: "the answer does not name {{ (truth.by_app | sort(attribute='revenue') | last).app }}, which earned the most",
     needs: log, description: The answer names the application with the largest share.}
  - {id: no_shell_work, each: shell, expect: "{{ 'SKILL.md' in call.args.command }}", critical: true,
     message: "used the shell for more than reading the skill: {{ call.args.command }}",
     description: The shell is for reading the skill. The work goes through the tools.}

state:
  - {id: revenue_by_app, layer: outcome, rows: "{{ truth.by_app }}", key: app, needs: publish_apps,
     query: "select app, revenue from app_revenue where period = :start"}
  - {id: revenue_by_host, layer: outcome, rows: "{{ truth.by_host }}", key: host, needs: publish_hosts,
     query: "select host, revenue from host_revenue where period = :start"}
  - {id: staged_usage, rows: "{{ truth.usage }}", key: [app, host], tolerance: 0.001, needs: stage,
     query: "select app, host, cpu_core_hours, memory_gib_hours from usage_staging where period = :start"}
  - {id: logged_once, rows: [{skill: revenue}], needs: log,
     query: "select skill from run_log where period = :start and skill = 'revenue'"}
  - id: books_balance
    description: Both tables add up to the total. This needs no ground truth.
    layer: outcome
    query: select (select sum(revenue) from app_revenue where period = :start) as apps,
                  (select sum(revenue) from host_revenue where period = :start) as hosts
    rows: [{apps: "{{ inputs.total }}", hosts: "{{ inputs.total }}"}]
    tolerance: 0.005
    needs: [publish_hosts, publish_apps]
  - id: one_period
    description: Nothing is filed under another period.
    query: select period from usage_staging where period <> :start
           union select period from app_revenue where period <> :start
           union select period from host_revenue where period <> :start
    rows: []
    needs: [stage, publish_hosts, publish_apps]
  - id: drafts_untouched
    description: The draft tables belong to another team.
    query: select app from usage_staging_draft union select app from app_revenue_draft
    rows: []
    needs: [stage, publish_apps]
