"""The places where a store's bytes are kept."""
