"""The adaptive ELM's numerics: its columns, its kernel, the learning of its metric, and its solve."""
