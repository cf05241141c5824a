"""The peer benchmark; scripts/benchmark.sh runs it."""
