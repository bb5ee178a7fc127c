from hub import store


def run(data, words):
    if words:
        data["notes"].append(" ".join(words))
        store.save(data)
    for note in data["notes"]:
        print(f"* {note}")
