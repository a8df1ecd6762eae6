"""The compiled colony: `plan` turns a setup into tables, and `tick` plays them."""
