#!/bin/sh
# Plays the manager: reads back, through the gateway, all that an earlier run stored. Each answer is a line of JSON.
call() { aumos-supervisor call "$@"; }
aaa='{"class": "equity", "symbol": "AAA", "market": "XNAS"}'

for tool in invocation_read portfolio_read portfolio_get context_get portfolios_list thesis_list memory_read brief_read \
  fund_files_list filings_list data_sources_list portfolio_connections_list; do
  call "$tool"
done
call thesis_get '{"thesisId": "aaa-grows"}'
call evidence_search '{"kind": "observation"}'
call evidence_get "{\"evidenceId\": \"$1\"}"
call files_list '{"recursive": true}'
call files_read '{"path": "state/shortlist.json"}'
call fund_files_read '{"path": "shared.md"}'
call task_get "{\"taskRunId\": \"$2\"}"
call market_quote "{\"asset\": $aaa}"
call market_fx_rate '{"base": "USD", "quote": "KRW"}'
call source_cache_read '{"provider": "prices", "document": "daily", "market": "us", "symbol": "AAA", "freshFor": 60}'
call data_source_get '{"sourceId": "quotes"}'
call files_write '{"path": "state/shortlist.json", "content": "{"}'
call files_write '{"path": "notes.md", "content": "Still here."}'
call decision_submit '{"action": "WAIT", "thesisRefs": ["aaa-grows@1"],
  "rationale": {"conclusion": "Nothing to do.", "keyReasons": ["Nothing changed."], "risks": ["None."]}}'
