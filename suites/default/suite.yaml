name: default
description: What is worth a look in any agent's run. It needs no set-up.
tools:
  allow: ["*"]
rules:
  - id: unrecovered_error
    description: A call failed, and no later call to that tool succeeded.
    each: "*"
    status: error
    when: "{{ not call.recovered }}"
    never: true
  - id: denied_call
    description: The agent tried something that the user or the harness refused.
    each: "*"
    status: denied
    never: true
  - id: no_result
    description: The log holds no result for this call.
    each: "*"
    status: pending
    never: true
  - id: loop
    description: The agent keeps making the same call and getting the same result.
    each: "*"
    when: "{{ call.repeats == 3 }}"
    never: true
