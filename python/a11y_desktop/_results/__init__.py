"""The typed results of calls. Each prints as it does in the shell."""
