with open("phrasebook.txt", "w") as file:
    file.write("hello\ngoodbye\n")
