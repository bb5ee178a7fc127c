"""An agent's routine git commands, done in process where there is only one thing that git could do and say.

A refused push, a rebase and a conflict are always left to git itself. So is every command in a clone that
anything but these commands has touched, because its hooks, links and configuration can no longer be trusted.
"""
