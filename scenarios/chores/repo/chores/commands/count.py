def run(data, words):
    print(len(data["chores"]))
