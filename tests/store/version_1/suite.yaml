# The run beside this fails a check of every kind. The other files were written by tracelens, in version 1 of each
# format, with made-up reviewers. They stand for what users already have: never write them again.
name: books
tools: {allow: [sh]}
steps:
  - {id: read, call: read}
  - {id: rates, call: rates}
  - {id: stage, call: write, where: {table: staging}, args: {total: {$approx: 5, $tolerance: 0.1}}}
  - {id: publish, call: publish, after: [stage]}
  - {id: note, call: note, args: {text: {$judge: the month is closed}}}
rules:
  - {id: approved, each: publish, preceded_by: {call: approve}}
  - {id: says_total, expect: "{{ '5' in answer }}"}
state:
  - {id: totals, query: select 6 as total, rows: [{total: 5}]}
