"""OpenTelemetry as an agent's author sets it up, with no mention of tracelens."""

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from desk_agents.desk import save


class Telemetry:
    """Exports to wherever the environment says, and also keeps the spans, to save them in the SDK's other forms."""

    def __init__(self, name: str) -> None:
        self._name, self._kept = name, InMemorySpanExporter()
        self.provider = TracerProvider()
        self.provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self.provider.add_span_processor(SimpleSpanProcessor(self._kept))
        trace.set_tracer_provider(self.provider)

    def save(self, story: str) -> None:
        spans = self._kept.get_finished_spans()
        save(story, f"{self._name}.otlp.pb", encode_spans(spans).SerializeToString())
        save(story, f"{self._name}.console.txt", "".join(span.to_json() + "\n" for span in spans))
        save(story, f"{self._name}.spans.jsonl", "".join(span.to_json(indent=None) + "\n" for span in spans))
        self._kept.clear()
