import pytest


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("मैं दिल्ली में रहता हूँ।", "मेरा पिन 4471 है।", "मुझे चाय पसंद है।"),
        ("هل تعرف أين أسكن؟", "هل رقمي هو 4471؟", "أحب الشاي."),
        ("میں لاہور میں ہوں۔", "میرا نمبر 4471 ہے۔", "مجھے چائے پسند ہے۔"),
    ],
)
def test_forget_takes_one_sentence_of_three(make_agent, root, before, secret, after):
    agent = make_agent()
    for line in (f"{before} {secret} {after}", "!forget 4471", "!confirm"):
        agent.chat(line)
    transcript = (root / "sessions/main/chat.md").read_text(encoding="utf-8")
    assert f"{before} [forgotten] {after}" in transcript
