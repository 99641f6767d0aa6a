"""The figures that arms are compared by. For each of them, lower is better."""

from typing import Any, NamedTuple

from lintai.evaluation.report.figures import Figure, Json


class Measure(NamedTuple):
    name: str  # Its path in a run's `efficiency`.
    label: str
    unit: str = ""

    def of(self, run: Json) -> Figure:
        value: Any = run["efficiency"]
        for key in self.name.split("."):
            value = value[key]
        return value  # type: ignore[no-any-return]


TOKEN_PARTS = (
    Measure("parent_tokens.input", "Input"),
    Measure("parent_tokens.cache_write", "Cache write"),
    Measure("parent_tokens.cache_read", "Cache read"),
    Measure("parent_tokens.output", "Output"),
)
GROUPS = {
    "Tokens": (
        Measure("all_tokens.total", "All-model tokens"),
        Measure("parent_tokens.total", "Parent tokens"),
        *TOKEN_PARTS,
        Measure("cost_usd", "Cost, by the client", "usd"),
    ),
    "Time": (
        Measure("duration_ms", "Duration", "ms"),
        Measure("process_ms", "Duration with start-up", "ms"),
        Measure("first_response_ms", "First response", "ms"),
        Measure("first_token_ms", "First token", "ms"),
    ),
    "Tools": (
        Measure("tool_calls", "Tool calls"),
        Measure("failed_tool_calls", "Failed or refused"),
        Measure("exploration_calls", "Reads and searches"),
        Measure("repeated_exploration", "Repeated exploration"),
        Measure("tool_result_bytes", "Tool results", "bytes"),
    ),
    "What memory adds": (
        Measure("context_bytes", "Injected context", "bytes"),
        Measure("hook_ms", "All hooks", "ms"),
        Measure("hook_median_ms", "Median hook", "ms"),
        Measure("hook_max_ms", "Slowest hook", "ms"),
        Measure("mcp_startup_ms", "MCP start-up", "ms"),
        Measure("mcp_calls", "MCP calls"),
        Measure("mcp_call_ms", "MCP call time", "ms"),
        Measure("mcp_result_bytes", "MCP results", "bytes"),
    ),
}
MEASURES = {measure.name: measure for group in GROUPS.values() for measure in group}
