"""CSV files for spreadsheets, suppliers and the accountant."""
