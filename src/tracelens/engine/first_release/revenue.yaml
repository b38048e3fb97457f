# Rules as the first release wrote them, kept only for their evidence digests. See __init__.py.
rules:
- {id: reports_total, expect: "{{ truth.total_text in answer }}"}
