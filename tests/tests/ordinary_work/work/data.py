import sqlite3

import pandas  # type: ignore[import-untyped,import-not-found,unused-ignore]

pandas.DataFrame({"symbol": ["A", "A", "B"], "close": [1, 3, 5]}).to_csv("/tmp/closes.csv", index=False)
closes = pandas.read_csv("/tmp/closes.csv")
print(closes.groupby("symbol")["close"].mean().to_dict())

writer, reader = sqlite3.connect("/tmp/closes.db"), sqlite3.connect("/tmp/closes.db")
print(writer.execute("PRAGMA journal_mode = WAL").fetchone())
closes.to_sql("closes", writer)
print(reader.execute("SELECT sum(close) FROM closes").fetchone())
