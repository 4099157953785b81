"""Each language's words for "the", "my" and "our", by which a request refers to something known."""

DEFINITE = {
    "english": "the my our",
    "german": r"der die das den dem des zum zur vom beim im mein\w* unser\w*",
    "dutch": "de het mijn ons onze",
    "spanish": r"el la los las del mi mis nuestr\w+",
    "french": "le la les du mon ma mes notre nos",
    "italian": r"il lo gli dell\w* mi[aeo] miei nostr\w",
    "portuguese": r"da dos meus? minhas? noss\w+",
    "polish": r"m[oó]j\w* moi\w* nasz\w*",
    "russian": r"мо[йяеёию]\w* наш\w*",
}
