from langchain_core.messages import HumanMessage


def test_a_new_thread_picks_up_where_the_last_left_off(make_graph, model):
    graph = make_graph()
    for thread, text in [("one", "Plan the Ghent trip."), ("two", "Where did we leave off?")]:
        graph.invoke({"messages": [HumanMessage(text)]}, {"configurable": {"thread_id": thread}})
    assert "user: Plan the Ghent trip.\nassistant: Fine." in model.prompt
