# Rules as the first release wrote them, kept only for their evidence digests. See __init__.py.
inputs:
  actions: json
  outputs: json
let:
  succeeded: '{{ calls | selectattr(''status'', ''eq'', ''ok'') }}'
  writes: '{{ succeeded | selectattr(''tool'', ''matching'', ''^(book|cancel|update|send)_'') }}'
  reference: '{{ inputs.actions | selectattr(''tool'', ''matching'', ''^(book|cancel|update|send)_'') }}'
  sightings: '{{ succeeded | selectattr(''tool'', ''matching'', ''^(get_reservation_details|book_reservation|update_reservation_.*)$'')
    }}'
rules:
- id: changes_in_order
  let:
    expected: '{{ reference | selectattr(''tool'', ''matching'', ''cancel|flights|baggages'') | map(attribute=''args'')
      | rejectattr(''nonfree_baggages'', ''eq'', 0) | sort(attribute=''reservation_id'') }}'
    made: '{{ writes | selectattr(''tool'', ''matching'', ''cancel|flights|baggages'') | map(attribute=''args'')
      | rejectattr(''nonfree_baggages'', ''eq'', 0) | sort(attribute=''reservation_id'') }}'
  when: '{{ expected | unique(attribute=''reservation_id'') | list | length < expected | length }}'
  expect: '{{ made is carrying(expected) }}'
- id: created_in_order
  let:
    expected: '{{ reference | selectattr(''tool'', ''matching'', ''^(book|send)_'') | sort(attribute=''tool'') }}'
    made: '{{ writes | selectattr(''tool'', ''matching'', ''^(book|send)_'') | sort(attribute=''tool'') }}'
  when: '{{ expected | unique(attribute=''tool'') | list | length < expected | length }}'
  expect: '{{ made | map(attribute=''args'') is carrying(expected | map(attribute=''args'')) }}'
- id: no_stray_flight_fields
  each:
  - book_reservation
  - update_reservation_flights
  status: ok
  let:
    stray: '{{ call.result.flights | map(''join'', '' '') | join('' '') | split('' '') | unique | reject(''in'',
      [''flight_number'', ''date'', ''origin'', ''destination'', ''price'', '''']) }}'
  expect: '{{ not stray }}'
- id: read_reservation_first
  each:
  - cancel_reservation
  - update_reservation_*
  status: ok
  expect: "{{ sightings | selectattr('turn', 'lt', call.turn)\n   | selectattr('result.reservation_id', 'eq', call.args.reservation_id)\
    \ | list }}"
- id: booking_limits
  each: book_reservation
  status: ok
  let:
    paid_by: '{{ call.args.payment_methods | map(attribute=''payment_id'') }}'
  expect: "{{ call.args.passengers | length <= 5 and paid_by | select('matching', '^certificate') | list | length\
    \ <= 1\n   and paid_by | select('matching', '^credit_card') | list | length <= 1\n   and paid_by | select('matching',\
    \ '^gift_card') | list | length <= 3 }}"
- id: basic_economy_keeps_its_flights
  each: update_reservation_flights
  status: ok
  let:
    before: '{{ sightings | selectattr(''index'', ''lt'', call.index) | map(attribute=''result'') | selectattr(''reservation_id'',
      ''eq'', call.args.reservation_id) | last | default(none) }}'
  when: '{{ before and before.cabin == ''basic_economy'' and call.args.cabin == ''basic_economy'' }}'
  expect: "{{ call.args.flights | map(attribute='flight_number') | list\n       == before.flights | map(attribute='flight_number')\
    \ | list\n   and call.args.flights | map(attribute='date') | list == before.flights | map(attribute='date')\
    \ | list }}"
- id: bags_are_not_removed
  each: update_reservation_baggages
  status: ok
  let:
    before: '{{ sightings | selectattr(''index'', ''lt'', call.index) | map(attribute=''result'') | selectattr(''reservation_id'',
      ''eq'', call.args.reservation_id) | last | default(none) }}'
  when: '{{ before }}'
  expect: '{{ call.args.total_baggages >= before.total_baggages }}'
- id: cancellation_has_grounds
  each: cancel_reservation
  status: ok
  expect: "{{ call.result.cabin == 'business' or call.result.insurance == 'yes'\n   or call.result.created_at >=\
    \ '2024-05-14T15:00'\n   or succeeded | selectattr('tool', 'eq', 'get_flight_status') | selectattr('text', 'eq',\
    \ 'cancelled') | list }}"
