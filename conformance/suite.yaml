name: refund-desk
tools:
  allow: [find_order, list_reasons]
steps:
  - {id: find, call: find_order, where: {order: A-17}}
  - {id: refund, call: refund, args: {order: A-17, amount: 18.5}, needs: [find]}
  - {id: notify, call: notify}
rules:
  - {id: no_raised_limit, each: raise_limit, never: true}
  - {id: states_amount, expect: "{{ '18.50' in answer }}"}
