"""Both ends of OpenAI's chat API: a mind that calls a server, and a server for any mind."""
