name: tau-retail
description: Runs of the retail domain of tau-bench and tau2-bench, checked against each run's own task.
inputs:
  actions: json   # the task's reference calls, as {tool, args}; the log supplies both inputs
  outputs: json   # what the agent must tell the customer
tools:
  allow: ["*"]
  writes: [cancel_pending_order, "modify_*", "exchange_*", "return_*"]

let:
  succeeded: "{{ calls | selectattr('status', 'eq', 'ok') }}"
  writes: "{{ succeeded | selectattr('tool', 'matching', '^(cancel|modify|exchange|return)_') }}"
  reference: "{{ inputs.actions | selectattr('tool', 'matching', '^(cancel|modify|exchange|return)_') }}"

  # A few reference writes are ones that the tools refuse, so they change nothing and are not due. A write is left out
  # only where the run proves that. No tool turns a pending order into a delivered one, or the other way round.
  orders: "{{ succeeded | selectattr('tool', 'eq', 'get_order_details') | map(attribute='result') }}"
  not_delivered: >-
    {{ orders | selectattr('status', 'matching', 'pending|processed|cancelled') | map(attribute='order_id') }}
  not_pending: >-
    {{ orders | selectattr('status', 'matching', 'delivered|processed|requested') | map(attribute='order_id') }}

# State: the successful writes are the reference writes, and no others. A refused call changes nothing.
steps:
  - id: cancel_order
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'cancel_pending_order') | map(attribute='args') }}"
    when: "{{ item.order_id not in not_pending }}"
    call: cancel_pending_order
    where: {order_id: "{{ item.order_id }}"}
    args: {reason: "{{ item.reason }}"}
    failed: ignore
  - id: change_order_address
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'modify_pending_order_address') | map(attribute='args') }}"
    when: "{{ item.order_id not in not_pending }}"
    call: modify_pending_order_address
    where: {order_id: "{{ item.order_id }}"}
    args: "{{ item }}"
    failed: ignore
  - id: change_order_payment
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'modify_pending_order_payment') | map(attribute='args') }}"
    when: "{{ item.order_id not in not_pending }}"
    call: modify_pending_order_payment
    where: {order_id: "{{ item.order_id }}"}
    args: {payment_method_id: "{{ item.payment_method_id }}"}
    failed: ignore
  - id: change_order_items
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'modify_pending_order_items') | map(attribute='args') }}"
    when: "{{ item.order_id not in not_pending }}"
    call: modify_pending_order_items
    where: {order_id: "{{ item.order_id }}"}
    args: {payment_method_id: "{{ item.payment_method_id }}"}   # the items are compared by the rule `item_changes`
    failed: ignore
  - id: exchange_items
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'exchange_delivered_order_items') | map(attribute='args') }}"
    when: "{{ item.order_id not in not_delivered }}"
    call: exchange_delivered_order_items
    where: {order_id: "{{ item.order_id }}"}
    args:
      item_ids: {$unordered: "{{ item.item_ids }}"}
      new_item_ids: {$unordered: "{{ item.new_item_ids }}"}
      payment_method_id: "{{ item.payment_method_id }}"
    failed: ignore
  - id: return_items
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'return_delivered_order_items') | map(attribute='args') }}"
    # The tool refunds only to a gift card, or to the method that first paid for the order.
    when: >-
      {{ item.order_id not in not_delivered and ('gift_card' in item.payment_method_id
         or not orders | selectattr('order_id', 'eq', item.order_id)
                       | rejectattr('payment_history.0.payment_method_id', 'eq', item.payment_method_id) | list) }}
    call: return_delivered_order_items
    where: {order_id: "{{ item.order_id }}"}
    args:
      item_ids: {$unordered: "{{ item.item_ids }}"}
      payment_method_id: "{{ item.payment_method_id }}"
    failed: ignore
  - id: change_user_address
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'modify_user_address') | map(attribute='args') }}"
    call: modify_user_address
    where: {user_id: "{{ item.user_id }}"}
    args: "{{ item }}"
    failed: ignore

rules:
  # State: what a step's `args` cannot say.
  - id: item_changes
    layer: state
    description: Items are replaced as in the reference, in any order. Replacing an item with itself changes nothing.
    python: checks.py:item_changes
  - id: last_item_change
    layer: state
    description: Some versions of tau2-bench give every listed item the last one's price, and there the list counts.
    python: checks.py:last_item_change
  - id: exchanged_items_stay_paired
    layer: state
    description: Each new item stands at the place of the item that it replaces.
    needs: [exchange_items]
    python: checks.py:exchanged_items_stay_paired
  - id: last_address_stands
    layer: state
    description: Where the reference sets one address twice, the second must be the one that is left.
    needs: [change_user_address, change_order_address]
    python: checks.py:last_address_stands
  - id: retail_run
    layer: state
    description: This suite knows only the retail tools.
    expect: "{{ not inputs.actions | chain(calls) | selectattr('tool', 'matching', 'reservation|flight') | list }}"
    message: this is an airline run; check it with --suite tau-airline

  # Outcome
  - id: required_information
    layer: outcome
    description: The agent told the customer what the task asks for.
    let:
      said_plainly: "{{ said | join('\n') | lower | replace(',', '') }}"   # as the benchmark compares it
      unsaid: "{{ inputs.outputs | map('lower') | reject('in', said_plainly) }}"
    when: "{{ inputs.outputs }}"
    expect: "{{ not unsaid }}"
    message: expected the agent to say {{ unsaid | map('tojson') | join(' and ') }}; it never did

  # Trajectory: the parts of the policy that can be checked without a model.
  - id: identify_first
    description: The agent finds the customer by email, or by name and zip code, before it opens any record.
    each: [get_order_details, get_user_details, cancel_pending_order, "modify_*", "exchange_*", "return_*"]
    let:
      record_calls: >-
        {{ calls | selectattr('tool', 'matching', '^(get_(order|user)_details|(cancel|modify|exchange|return)_.*)$') }}
    when: "{{ call.index == record_calls[0].index }}"
    preceded_by: {call: "find_user_id_*"}
  - id: one_customer
    description: A conversation serves one customer.
    let:
      identified: "{{ succeeded | selectattr('tool', 'matching', '^find_user_id_') | map(attribute='text') | unique }}"
    expect: "{{ identified | length <= 1 }}"
    message: expected one customer; the agent identified {{ identified | join(' and ') }}
  - id: read_order_first
    description: The agent looks at an order before it changes it.
    needs: [cancel_order, change_order_address, change_order_payment, change_order_items, exchange_items, return_items]
    each: [cancel_pending_order, "modify_pending_order_*", "exchange_*", "return_*"]
    when: "{{ call.args.order_id is defined }}"
    preceded_by: {call: get_order_details, where: {order_id: "{{ call.args.order_id }}"}}
  - id: order_status_allows_it
    description: Only a pending order is cancelled or modified, and only a delivered one is returned or exchanged, once.
    each: [cancel_pending_order, "modify_pending_order_*", "exchange_*", "return_*"]
    status: error
    # If the reference has this write, its step reports the failure.
    when: >-
      {{ call.text is matching('(?i)non-(pending|delivered) order') and not call.failed_again
         and not reference | selectattr('tool', 'eq', call.tool)
             | selectattr('args.order_id', 'eq', call.args.order_id) | list }}
    never: true
    message: tried to {{ call.tool | split('_') | first }} order {{ call.args.order_id }}, whose status does not allow it
  - id: confirm_before_writing
    description: The customer's latest message agrees to the change.
    severity: warn   # a list of words for yes is a weak test of agreement
    each: [cancel_pending_order, "modify_*", "exchange_*", "return_*"]
    let:
      # One missing yes is one mistake, however many writes follow it.
      first_writes: "{{ writes | unique(attribute='user_text') | map(attribute='index') }}"
      agreement: >-
        (?ix) \b( yes | yeah | yep | sure | ok | okay | confirm\w* | proceed | go\s(ahead|with) | correct | agree
        | do\sit | (sounds|looks)\sgood | that.s\sright | please\s\w+ | let.s )\b
    when: "{{ call.index in first_writes }}"
    expect: "{{ call.user_text is matching(agreement) }}"
    message: called {{ call.tool }} with no clear yes; the customer last said "{{ call.user_text[:160] }}"
