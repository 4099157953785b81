"""The three kinds of tool. A scripted model makes the calls, so that this runs offline."""

from langchain_core.tools import tool

from context_agent import ContextAgent, ScriptedModel, Tool, ToolCall, search_memory


def stock(item: str) -> int:
    """How many kilograms of an item are in the store room."""
    return {"rye": 12, "wheat": 80}[item]


@tool
async def price(item: str) -> str:
    """Today's price of an item."""
    return f"{item}: 1.40 a kilogram"


order = Tool("order", "Order `kg` of `item`.", lambda given: f"{given['kg']} kg ordered")

model = ScriptedModel(
    [
        ToolCall("stock", {"item": "rye"}),
        ToolCall("price", {"item": "rye"}),
        ToolCall("order", {"item": "rye", "kg": 25}),
        "Rye was down to 12 kg, so I ordered 25 kg.",
    ]
)

with ContextAgent(model, [stock, price, order, search_memory]) as agent:
    print(agent.chat("Order rye if we are low."))
    print(agent.chat("!checkpoint"))
