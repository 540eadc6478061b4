"""The results record: plain data that is the same whether it was just computed or read back years later."""
