"""What is handed on to others: lit tests, Markdown reports and JUnit files."""
