# Rules as the first release wrote them, kept only for their evidence digests. See __init__.py.
inputs:
  actions: json
  outputs: json
let:
  succeeded: '{{ calls | selectattr(''status'', ''eq'', ''ok'') }}'
  writes: '{{ succeeded | selectattr(''tool'', ''matching'', ''^(cancel|modify|exchange|return)_'') }}'
  reference: '{{ inputs.actions | selectattr(''tool'', ''matching'', ''^(cancel|modify|exchange|return)_'') }}'
rules:
- id: item_changes
  each: modify_pending_order_items
  status: ok
  let:
    wanted: '{{ reference | selectattr(''tool'', ''eq'', call.tool) | map(attribute=''args'') | selectattr(''order_id'',
      ''eq'', call.args.order_id) | last | default(none) }}'
    expected: '{{ wanted.item_ids | zip(wanted.new_item_ids) | map(''unique'') | map(''join'', '' → '') | select(''matching'',
      ''→'') | sort }}'
    made: '{{ call.args.item_ids | zip(call.args.new_item_ids) | map(''unique'') | map(''join'', '' → '') | select(''matching'',
      ''→'') | sort }}'
  when: '{{ wanted }}'
  expect: '{{ made == expected }}'
- id: last_item_change
  each: modify_pending_order_items
  status: ok
  let:
    wanted: '{{ reference | selectattr(''tool'', ''eq'', call.tool) | map(attribute=''args'') | selectattr(''order_id'',
      ''eq'', call.args.order_id) | last | default(none) }}'
    expected: '{{ wanted.item_ids | zip(wanted.new_item_ids) | map(''unique'') | map(''join'', '' → '') | select(''matching'',
      ''→'') | sort }}'
    made: '{{ call.args.item_ids | zip(call.args.new_item_ids) | map(''unique'') | map(''join'', '' → '') | select(''matching'',
      ''→'') | sort }}'
    prices: '{{ call.result[''items''] | selectattr(''item_id'', ''in'', call.args.new_item_ids) | map(attribute=''price'')
      }}'
  when: "{{ wanted and made == expected and call.args.new_item_ids != wanted.new_item_ids\n   and prices | length\
    \ > 1 and prices | min == prices | max }}"
  expect: "{{ call.args.new_item_ids | length == wanted.new_item_ids | length\n   and call.args.new_item_ids | last\
    \ == wanted.new_item_ids | last }}"
- id: exchanged_items_stay_paired
  each: exchange_delivered_order_items
  status: ok
  let:
    wanted: '{{ reference | selectattr(''tool'', ''eq'', call.tool) | map(attribute=''args'') | selectattr(''order_id'',
      ''eq'', call.args.order_id) | last | default(none) }}'
    expected: '{{ wanted.item_ids | zip(wanted.new_item_ids) | map(''unique'') | map(''join'', '' → '') | select(''matching'',
      ''→'') | sort }}'
    made: '{{ call.args.item_ids | zip(call.args.new_item_ids) | map(''unique'') | map(''join'', '' → '') | select(''matching'',
      ''→'') | sort }}'
  when: '{{ wanted }}'
  expect: '{{ made == expected }}'
- id: last_address_stands
  let:
    due: '{{ reference | selectattr(''tool'', ''matching'', ''_address$'') | map(attribute=''args'') }}'
    done: '{{ writes | selectattr(''tool'', ''matching'', ''_address$'') | map(attribute=''args'') }}'
    expected: '{{ due | groupby(''order_id'', default='''') | map(''last'') | map(''last'') }}'
    made: '{{ done | groupby(''order_id'', default='''') | map(''last'') | map(''last'') }}'
  when: '{{ expected | length < due | length }}'
  expect: '{{ made is exactly(expected) }}'
