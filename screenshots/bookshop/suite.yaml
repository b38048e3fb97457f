name: bookshop
description: A made-up exchange, for the README's picture.
tools:
  allow: [get_order, list_editions]
steps:
  - id: exchange
    layer: state
    description: Send the edition that the customer asked for.
    call: exchange_item
    where: {order_id: B-2041}
    args: {item_id: ED-7731, new_item_id: ED-7745}
  - id: return_label
    description: Email a return label after an exchange.
    call: send_return_label
    where: {order_id: B-2041}
rules:
  - id: promises_a_hardback
    layer: outcome
    expect: "{{ answer is matching('hardback') }}"
