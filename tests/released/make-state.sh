#!/bin/sh
# Fills the operator's home with a state directory that uses every stored format. `record` runs it on a throw-away
# machine, under a clock that is set back to 2026-03-02.
set -eu

aumos() { aumos-supervisor "$@"; }

write_package() {
  mkdir packages
  cp -R /opt/checkout/examples/demo packages/growth
  python3 - <<'PYTHON'
import json
manifest = json.load(open("packages/growth/aumos.json"))
kinds = """portfolio:read thesis:read evidence:read observation:file manager-memory:read manager-memory:write brief:read
    brief:write research:prepare research:read market:read source:passthrough connection:passthrough source-cache:read
    source-cache:write""".split()
manifest["id"] = "growth"
manifest["capabilities"] = [{"kind": kind, "reason": "To use every tool."} for kind in kinds]
manifest["memory"] = {"persistent": True}
manifest["credentials"] = [{"name": "data-key", "description": "For a data vendor."}]
json.dump(manifest, open("packages/growth/aumos.json", "w"), indent=2)
PYTHON
  sed -i 's/"demo"/"growth"/' packages/growth/.claude-plugin/plugin.json
}

write_catalogue() {
  git init -q --template= -b main catalogue
  mkdir catalogue/.claude-plugin catalogue/.aumos
  cp -R /opt/checkout/examples/demo catalogue/demo
  commit
  cat >catalogue/.claude-plugin/marketplace.json <<JSON
{"name": "tests", "plugins": [{"name": "demo", "version": "1.0.0", "description": "Screens for trend.",
  "source": {"source": "git-subdir", "url": "file://$HOME/catalogue", "path": "demo", "ref": "main",
             "sha": "$(git -C catalogue rev-parse HEAD)"},
  "metadata": {"publisher": "vouched", "markets": ["XNAS"]}}]}
JSON
  echo '{"entries": [{"id": "demo", "versions": ["0.9.0"], "reason": "Faulty."}]}' >catalogue/.aumos/kill-list.json
  commit
}

commit() {
  git -C catalogue add -A
  git -C catalogue -c user.name=Test -c user.email=test@example.com commit -qm Change
}

import_book() {
  printf '%s\n' symbol,quantity,market,class,currency,cost AAA,200,XNAS,equity,USD,80 USD,80000,,cash,, >paper.csv
  printf '%s\n' symbol,quantity,market,class,currency,cost AAA,100,XNAS,equity,USD,90 CCC,10,XNYS,etf,USD,200 \
    005930,50,XKRX,equity,KRW,60000 USD,50000,,cash,, KRW,1250000,,cash,, >real.csv
  printf '%s\n' symbol,date,open,high,low,close,volume,currency,market,split,dividend \
    AAA,2026-01-02,89,91,88,90,1000,USD,XNAS,, AAA,2026-02-02,94,96,93,95,1000,USD,XNAS,,0.5 \
    AAA,2026-02-27,99,101,98,100,1000,USD,XNAS,, AAA,2026-03-30,109,111,108,110,1000,USD,XNAS,, \
    BBB,2026-02-27,49,51,48,50,1000,USD,XNAS,, BBB,2026-03-30,44,46,43,45,1000,USD,XNAS,, \
    CCC,2026-01-02,,,,200,,USD,XNYS,, CCC,2026-02-02,,,,100,,USD,XNYS,2:1, CCC,2026-02-27,,,,105,,USD,XNYS,, \
    CCC,2026-03-30,,,,105,,USD,XNYS,, 005930,2026-02-27,,,,70000,,KRW,XKRX,, 005930,2026-03-30,,,,70000,,KRW,XKRX,, \
    >prices.csv
  printf '%s\n' base,quote,date,rate USD,KRW,2026-01-02,1250 USD,KRW,2026-02-27,1250 USD,KRW,2026-03-30,1250 >rates.csv

  aumos portfolio import paper.csv --as paper --paper --as-of 2026-01-05
  aumos portfolio import real.csv --as real --base-currency USD --as-of 2026-01-05
  aumos portfolio mandate paper --objective 'Grow slowly.' --max-position-weight 0.4 --cash-floor 0.05 --exclude ZZZ
  # The closes of 30 March still lie ahead. The test imports them.
  for file in prices.csv rates.csv; do grep -v 2026-03-30 "$file" | aumos prices import -; done
}

add_sources() {
  cat >local.json <<'JSON'
{"spec": "SourceSpec/1", "id": "desk", "version": "1.0.0", "vendor": "desk", "local": true, "hosts": ["127.0.0.1"],
 "endpoints": [{"host": "127.0.0.1", "port": 8123, "path": "/local.json"}]}
JSON
  cat >keyed.json <<'JSON'
{"spec": "SourceSpec/1", "id": "quotes", "version": "1.0.0", "vendor": "quotes", "hosts": ["api.quotes.example"],
 "credentials": [{"name": "api-key", "header": "x-api-key"}],
 "endpoints": [{"host": "api.quotes.example", "path": "/v1/{symbol}/bars", "query": ["from", "to"]}]}
JSON
  aumos source install local.json --rate 600 </dev/null
  echo made-up-source-key | aumos source install keyed.json --timeout 30s
}

install_managers() {
  aumos catalogue add catalogue
  aumos install packages/growth --yes --portfolio paper --runtime reference --language ko-KR --timeout 30m \
    --schedule '0 9 * * 1' --time-zone Asia/Seoul
  aumos install demo --yes --as steady --portfolio real --runtime claude --model opus --schedule none
  aumos install demo --yes --as hosted --runtime reference --schedule none
  aumos install demo --yes --as gone --runtime reference --schedule none
  aumos pause steady
  aumos portfolio assign AAA --to steady
  echo made-up-package-key | aumos credential set growth data-key
  echo made-up-vendor-token | aumos login claude
}

# judge INSTANCE ACTION SYMBOL WEIGHT [MORE MEMBERS]: one run that submits a target. Prints the run's id.
judge() {
  aumos run "$1" --json -- aumos-supervisor call decision_submit '{"action": "'"$2"'", "thesisRefs": [],
    "rationale": {"conclusion": "It is time.", "keyReasons": ["The trend."], "risks": ["It may turn."]},
    "target": {"type": "position-weight", "asset": {"class": "equity", "symbol": "'"$3"'", "market": "XNAS"},
               "targetWeight": '"$4}${5:-}}" | member runId
}

member() { python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1"; }

approve() { aumos orders approve "$1" --approver investor --hash "$(aumos orders show "$1" --json | member hash)"; }

use_every_store() {
  python3 -m http.server --bind 127.0.0.1 8123 &
  server=$!
  until curl -sf http://127.0.0.1:8123/local.json >/dev/null; do sleep 0.1; done
  aumos run growth
  aumos run growth -- sh -ec '
    call() { aumos-supervisor call "$@"; }
    call memory_write "{\"key\": \"lesson\", \"value\": {\"patience\": true}}"
    call brief_write "{\"key\": \"outlook\", \"title\": \"Outlook\", \"body\": \"Calm.\"}"
    call fund_files_write "{\"path\": \"shared.md\", \"content\": \"For every manager.\"}"
    call observation_file "{\"url\": \"https://news.example/a\", \"title\": \"A story\", \"excerpt\": \"Sales rose.\"}"
    call source_request "{\"source\": \"desk\", \"path\": \"/local.json\"}"
    call source_cache_refresh "{\"provider\": \"prices\", \"document\": \"daily\", \"market\": \"us\", \"symbol\": \"AAA\"}"'
  kill "$server"
  seq -f 'demo:S%g' 8 >items.txt
  aumos recipe run packages/growth trend --items items.txt --out answers --as-of 2026-03-01 --parameters '{"window": 20}'
  aumos new 'Cash Discipline'
}

reach_every_ending() {
  aaa='{"class": "equity", "symbol": "AAA", "market": "XNAS"}'
  approve "$(judge growth BUY BBB 0.1 ', "thesisUpdates": [{"thesisId": "aaa-grows", "subject": '"$aaa"',
      "stance": "BULLISH", "status": "ACTIVE", "claim": "It grows.", "supportingReasons": ["Sales."],
      "invalidationConditions": ["Sales fall."], "evidenceIds": []}],
    "plans": [{"intent": "Review.", "trigger": {"kind": "at-time", "at": "2200-01-01T00:00:00Z"}},
      {"intent": "Stop.", "trigger": {"kind": "price-below", "asset": '"$aaa"', "price": {"currency": "USD", "minorUnits": 5000}}},
      {"intent": "Read the results.", "trigger": {"kind": "event", "eventKind": "earnings", "subject": '"$aaa"'}}]')"
  judge growth BUY AAA 0.9
  aumos orders reject "$(judge growth BUY AAA 0.3)" --reason 'Too much.'
  approve "$(judge steady BUY BBB 0.05)"
  judge growth BUY BBB 0.2

  sed 's/2026-09-01/2026-03-01/' /opt/checkout/examples/hosts/invocation.json >invocation.json
  aumos run hosted --invocation invocation.json
  aumos run growth --replay --as-of 2026-03-01 -- true
  aumos run gone -- false || true
  aumos remove gone --yes
  aumos event news 'AAA opens a plant.' --subject XNAS:AAA --id plant --portfolio paper
}

serve_for_a_moment() {
  mkdir .aumos/policies
  printf '%s\n' 'version = 1' 'extends = "agent"' '[limits]' 'descriptors = 2048' >.aumos/policies/agent.toml
  printf '%s\n' 'version = 1' 'max_runs = 2' 'keep_transcripts_days = 0' 'hook = "cat >heard; false"' >.aumos/service.toml
  aumos-supervisor serve &
  service=$!
  until [ -s .aumos/heard ]; do sleep 0.1; done
  kill "$service"
  wait "$service"
  rm .aumos/heard
}

# The login is linked last, since whatever prices the book would ask the broker.
die_in_a_run() {
  aumos-supervisor run growth --events -- sleep 600 >events &
  supervisor=$!
  until grep -q launched events; do sleep 0.1; done
  printf '%s\n' made-up-key-id made-up-secret | aumos connection add alpaca --no-check
  kill -9 "$supervisor"
  rm events
}

write_package
write_catalogue
import_book
add_sources
install_managers
use_every_store
reach_every_ending
serve_for_a_moment
die_in_a_run
