name: default
description: What is worth a look in any agent's run. It needs no set-up.
tools:
  allow: ["*"]
# Needless repeats are found by `redundancy`, a check that every suite has.
rules:
  - id: unrecovered_error
    description: A call failed, and no later call did what it set out to do.
    each: "*"
    status: error
    # Of several failures at one thing, the last stands for them all. From the fourth on, they are a loop.
    when: >-
      {{ not (call.found_nothing or call.collateral or call.failed_again or call.repeats >= 3 or call.recovered) }}
    never: true
  - id: denied_call
    description: The agent tried something that the user or the harness refused.
    each: "*"
    status: denied
    when: "{{ not call.collateral and call.repeats == 0 }}"
    never: true
  - id: no_result
    description: The log holds no result for this call.
    each: "*"
    status: pending
    # A call that hands in the answer ends the run, so nothing comes back.
    when: >-
      {{ call.tool not in ['finish', 'final_answer', 'final_result', 'submit', 'attempt_completion', 'task_complete']
         and not call.collateral and call.unanswered }}
    never: true
  - id: loop
    description: The agent keeps making the same calls and getting the same results.
    each: "*"
    status: [ok, error]
    when: "{{ call.starts_loop }}"
    never: true
    message: >-
      expected progress; by call {{ call.index }}, {{ call.tool }} had
      {{ 'failed' if call.status == 'error' else 'answered' }} the same way four times for the same arguments
