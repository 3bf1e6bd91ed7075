"""Whole tables: speed, memory, finding terms, and kills."""
