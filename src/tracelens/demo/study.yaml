# The design of the study behind tracelens: 2 skills × 2 variants × 2 harnesses × 3 models × 10 trials.
# It runs the real harnesses, on your own accounts, against stand-in services whose figures are invented.
#
#   tracelens demo serve lab            # writes this file to lab/; leave it running
#   cd lab && . ./env.sh
#   tracelens run study.yaml --dry-run
suite: "{{ labels.skill }}"
matrix:
  skill: [revenue, productivity]
  variant: [full, condensed]
  harness: [claude-code, codex]
  model: [small, medium, large]
tasks:
  - {name: october, inputs: {start: 2026-10-01, end: 2026-10-31, total: 184000}}
trials: 10

# Each harness has models of its own. Put in those that you use.
model: >-
  {{ {'claude-code': {'small': 'haiku', 'medium': 'sonnet', 'large': 'opus'},
      'codex': {'small': 'gpt-6-luna', 'medium': 'gpt-6.2-sol', 'large': 'gpt-6.3-astra'}}[labels.harness][labels.model] }}
skill: skills/{{ labels.variant }}/{{ labels.skill }}
prompt: >-
  {{ '/' if labels.harness == 'claude-code' else '$' }}{{ labels.skill }}
  Revenue was {{ inputs.total }} dollars for {{ inputs.start }} to {{ inputs.end }}.
mcp:
  finance: {command: tracelens, args: [demo, mcp, "{{ workdir }}"]}
allow: [mcp__finance]

files: [stand-in.json]
setup: [tracelens, demo, reset, .]
db: finance.db
timeout: 1800
max_cost: 100
