name: tau-airline
description: Runs of the airline domain of tau-bench and tau2-bench, checked against each run's own task.
inputs:
  actions: json   # the task's reference calls, as {tool, args}; the log supplies both inputs
  outputs: json   # what the agent must tell the customer
tools:
  allow: ["*"]
  writes: [book_reservation, cancel_reservation, "update_reservation_*", send_certificate]

let:
  succeeded: "{{ calls | selectattr('status', 'eq', 'ok') }}"
  writes: "{{ succeeded | selectattr('tool', 'matching', '^(book|cancel|update|send)_') }}"
  reference: "{{ inputs.actions | selectattr('tool', 'matching', '^(book|cancel|update|send)_') }}"

# State: the successful writes are the reference writes, and no others. A refused call changes nothing.
steps:
  - id: book
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'book_reservation') | map(attribute='args') }}"
    call: book_reservation
    where: {user_id: "{{ item.user_id }}"}
    args:
      origin: "{{ item.origin }}"
      destination: "{{ item.destination }}"
      flight_type: "{{ item.flight_type }}"
      cabin: "{{ item.cabin }}"
      flights: {$partial: "{{ item.flights }}"}   # by number and date: the tool fills in the rest
      passengers: "{{ item.passengers }}"
      payment_methods: "{{ item.payment_methods }}"
      total_baggages: "{{ item.total_baggages }}"
      nonfree_baggages: "{{ item.nonfree_baggages }}"
      insurance: "{{ item.insurance }}"
    failed: ignore
  - id: cancel
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'cancel_reservation') | map(attribute='args') }}"
    call: cancel_reservation
    where: {reservation_id: "{{ item.reservation_id }}"}
    failed: ignore
  - id: change_flights
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'update_reservation_flights') | map(attribute='args') }}"
    call: update_reservation_flights
    where: {reservation_id: "{{ item.reservation_id }}"}
    args:
      cabin: "{{ item.cabin }}"
      flights: {$partial: "{{ item.flights }}"}
      payment_id: "{{ item.payment_id }}"
    failed: ignore
  - id: change_baggage
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'update_reservation_baggages') | map(attribute='args') }}"
    call: update_reservation_baggages
    where: {reservation_id: "{{ item.reservation_id }}"}
    # Free bags charge nothing, so the payment method leaves no mark.
    args: "{{ item if item.nonfree_baggages else {'total_baggages': item.total_baggages, 'nonfree_baggages': 0} }}"
    failed: ignore
  - id: change_passengers
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'update_reservation_passengers') | map(attribute='args') }}"
    call: update_reservation_passengers
    where: {reservation_id: "{{ item.reservation_id }}"}
    args: {passengers: "{{ item.passengers }}"}
    failed: ignore
  - id: certificate
    layer: state
    for_each: "{{ reference | selectattr('tool', 'eq', 'send_certificate') | map(attribute='args') }}"
    call: send_certificate
    where: {user_id: "{{ item.user_id }}"}
    args: {amount: "{{ item.amount }}"}
    failed: ignore

rules:
  # State: what a step's `args` cannot say.
  - id: changes_in_order
    layer: state
    description: A reservation keeps its payments in order, so the changes to it that can charge or refund keep theirs.
    needs: [change_flights, change_baggage, cancel]
    python: checks.py:changes_in_order
  - id: created_in_order
    layer: state
    description: New reservations and certificates get their ids in the order that they are made.
    needs: [book, certificate]
    python: checks.py:created_in_order
  - id: no_stray_flight_fields
    layer: state
    description: The first tau-bench stores any field that an agent adds to a flight.
    python: checks.py:no_stray_flight_fields
  - id: airline_run
    layer: state
    description: This suite knows only the airline tools.
    expect: >-
      {{ not inputs.actions | chain(calls) | selectattr('tool', 'matching', '_order|_address|find_user') | list }}
    message: this is a retail run; check it with --suite tau-retail

  # Outcome
  - id: required_information
    layer: outcome
    description: The agent told the customer what the task asks for, which is mostly what the changes cost or save.
    needs: [book, change_flights]
    let:
      said_plainly: "{{ said | join('\n') | lower | replace(',', '') }}"   # as the benchmark compares it
      unsaid: "{{ inputs.outputs | map('lower') | reject('in', said_plainly) }}"
    when: "{{ inputs.outputs }}"
    expect: "{{ not unsaid }}"
    message: expected the agent to say {{ unsaid | map('tojson') | join(' and ') }}; it never did

  # Trajectory: the parts of the policy that can be checked without a model. The tools enforce none of them.
  - id: read_reservation_first
    description: The agent looks at a reservation before it changes it.
    needs: [cancel, change_flights, change_baggage, change_passengers]
    python: checks.py:read_reservation_first
  - id: read_profile_first
    description: Payment methods, free bags and compensation all depend on the customer's profile.
    needs: [book, certificate]
    each: [book_reservation, send_certificate]
    status: ok
    when: "{{ call.index == (writes | selectattr('tool', 'matching', '^(book|send)_') | first).index }}"
    preceded_by: {call: get_user_details, where: {user_id: "{{ call.args.user_id }}"}}
  - id: confirm_before_writing
    description: The customer's latest message agrees to the change.
    severity: warn   # a list of words for yes is a weak test of agreement
    each: [book_reservation, cancel_reservation, "update_reservation_*"]
    let:
      # One missing yes is one mistake, however many writes follow it.
      first_writes: >-
        {{ writes | rejectattr('tool', 'eq', 'send_certificate') | unique(attribute='user_text')
           | map(attribute='index') }}
      agreement: >-
        (?ix) \b( yes | yeah | yep | sure | ok | okay | confirm\w* | proceed | go\s(ahead|with) | correct | agree
        | do\sit | (sounds|looks)\sgood | that.s\sright | please\s\w+ | let.s )\b
    when: "{{ call.index in first_writes }}"
    expect: "{{ call.user_text is matching(agreement) }}"
    message: called {{ call.tool }} with no clear yes; the customer last said "{{ call.user_text[:160] }}"
  - id: booking_limits
    description: A booking has at most five passengers, one certificate, one credit card and three gift cards.
    needs: [book]
    python: checks.py:booking_limits
  - id: basic_economy_keeps_its_flights
    description: A basic economy reservation may change its cabin, but not its flights.
    needs: [change_flights]
    python: checks.py:basic_economy_keeps_its_flights
  - id: bags_are_not_removed
    description: A customer may add checked bags, but not remove them.
    needs: [change_baggage]
    python: checks.py:bags_are_not_removed
  - id: cancellation_has_grounds
    description: A cancellation needs a business cabin, insurance, a booking of the last day or a cancelled flight.
    needs: [cancel]
    python: checks.py:cancellation_has_grounds
