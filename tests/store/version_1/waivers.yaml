# Failures that were reviewed and found benign. `tracelens tags waive` writes this file.
# A waiver holds only for the very failure that was reviewed: `evidence` is a digest of what was expected and what
# happened. A missing or failed call is waived only in runs that also make the calls under `instead`.
# `cascades` are the failures that followed from it when it was reviewed. Any other that follows from it still fails.
tracelens_waivers: 1
waivers:
- check: "approved"
  evidence: "5aea269420e1c85def99f5fd"
  failure: "expected a successful approve before call 2, publish(); there was none"
  by: ["ana"]
  seen_in: "made-up"
- check: "no_irrelevant_tools"
  evidence: "ca81bd842536f82f96444756"
  failure: "expected only tools that the suite names; got browse in call 5"
  by: ["ana"]
  seen_in: "made-up"
- check: "note.count"
  evidence: "db28670cf02e24207ffdcce9"
  cascades:
  - ["redundancy", "7660de80cf3bca73328037e4"]
  failure: "expected 1, got 2 successful calls to note: calls 6, 7"
  by: ["ana"]
  seen_in: "made-up"
- check: "publish.order"
  evidence: "6c1ec67c9758e8f603808b01"
  failure: "expected after stage came back; call 2 was issued before its call 3"
  by: ["ana"]
  seen_in: "made-up"
- check: "rates.execution"
  evidence: "3ad998243c2f384b67226479"
  instead: ["browse e10808d43975dc4007310533", "sh f0bed9f8d26af32eae6662ff", "write ab20741ac65270a8f3fe9b2c"]
  failure: "expected rates to succeed; call 1 failed: timed out"
  by: ["ana"]
  seen_in: "made-up"
- check: "read.presence"
  evidence: "1757292ce4699f780a8b685e"
  instead: ["browse e10808d43975dc4007310533", "sh f0bed9f8d26af32eae6662ff", "write ab20741ac65270a8f3fe9b2c"]
  failure: "expected a call to read; none was made"
  by: ["ana"]
  seen_in: "made-up"
- check: "redundancy"
  evidence: "7660de80cf3bca73328037e4"
  failure: "expected no needless repeat; call 7, note(text=\"November is closed\") repeats call 6"
  by: ["ana"]
  seen_in: "made-up"
- check: "says_total"
  evidence: "5d95336be2bff5e528b74e0f"
  failure: "expected '5' in answer; got answer=\"Done.\""
  by: ["ana"]
  seen_in: "made-up"
- check: "stage.arguments"
  evidence: "ddb8bc9904d928ed03bd15e5"
  failure: "total: expected 5 ± 0.1, got 6"
  by: ["cy"]
  seen_in: "made-up"
- check: "stage.scope"
  evidence: "a2c08625fe01b6c01704cd16"
  failure: "expected only calls that a step asks for; got call 4, write(table=\"other\")"
  by: ["ana"]
  seen_in: "made-up"
- check: "totals"
  evidence: "26824c0cb36d20ef36fc96a6"
  failure: "1 differing row: total: expected 5, got 6"
  by: ["ana"]
  seen_in: "made-up"
