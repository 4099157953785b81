"""The parts that `ContextAgent` is built from, each used alone."""

from context_agent import (
    AgentState,
    Checkpointer,
    ContextAggregator,
    FileSessionManager,
    Message,
    PersistentSlidingWindowConversationManager,
    RollingSummary,
    ToolOutputCompressor,
)

sessions = FileSessionManager()
session_id = sessions.create_session("baker").session_id

state = AgentState(agent_id="baker")
state.set("oven", {"degrees": 220})
sessions.save_agent_state(session_id, state)
print("State:", sessions.load_agent_state(session_id).get("oven"))

window = PersistentSlidingWindowConversationManager(session_id, window_size=2)
for loaf in ("rye", "spelt", "wheat"):
    window.add_message(Message.user(f"How long does {loaf} bake?"))
    window.add_message(Message.assistant("About 40 minutes."))
everything = sessions.load_conversation(session_id)
print(f"Window: {len(window.get_messages())} of {len(everything)} messages")

summary = RollingSummary(lambda prompt: "Baking times were asked.", trigger_chars=50, keep_recent=2)
print(summary.fold(everything)[0].content)

compressor = ToolOutputCompressor(max_length=60, summary_type="first_last")
print(compressor.compress(tool_name="thermometer", output="220 " * 500))

actions, findings = Checkpointer(), ContextAggregator()
actions.record_action(agent_name="baker", action="Baked three loaves", details=["rye was best"])
findings.add_context(agent_id="taster", context="The spelt needs more salt.")
print(actions.generate_checkpoint(), findings.get_summary(), sep="\n\n")
