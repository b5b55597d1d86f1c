#!/usr/bin/env bats
# shellcheck disable=SC1003 # a name ends in a backslash
# What the hub takes from whom, and what it shows to whom.
load ../cluster

setup_file() {
	THEIRS=$(AS=user2 user sbatch --parsable -J theirs --wrap 'exit 1 # secret')
	export THEIRS
	wait_for_end "$THEIRS"
}

teardown() {
	on_all_hosts reset_site
	ON=hub service restart retryd
	start_hub
}

configure_hub() {
	ON=hub root tee -a /etc/retryd/retryd.conf <<<"$1" >/dev/null
	ON=hub service restart retryd
	start_hub
}

sealed() { user munge --restrict-uid=0 "$@"; }
tell_hub() { user python3 /jobs/tell_hub.py "$@"; }

# forward JOB_ID [MORE_OF_THE_REPORT [MORE_OF_THE_MESSAGE]]
forward() {
	echo "{$PRIVATE,\"op\":\"store-batch\",\"reports\":[{\"format\":1,\"uid\":2001,\"job_id\":$1,
		\"start_ms\":$(date +%s000),\"exit_code\":0${2:+,$2}}]${3:+,$3}}"
}

@test "the submit host has no daemon, and its check is clean" {
	run ! user pgrep retryd
	run -0 user retryd check
	contains "$output" "the hub answers at hub:6829"
}

@test "users see their own jobs, and root sees all" {
	run -1 user retryd why "$THEIRS"
	run -1 user retryd history --user user2
	lacks theirs user retryd history --json
	lacks theirs user retryd report --json
	same "$(AS=user2 reason_of "$THEIRS") $(AS=root reason_of "$THEIRS")" "ERROR ERROR"
}

@test "the admin group sees all, but not how a job was submitted" {
	ON=hub root sh -c 'groupadd -f helpdesk; usermod -aG helpdesk user1'
	mine=$(submit true)
	wait_for_end "$mine"
	configure_hub 'admin-group = helpdesk'
	same "$(reason_of "$THEIRS")" ERROR
	AS=user2 run -1 user retryd why "$mine"
	question="{\"version\":1,\"op\":\"attempts\",\"job_id\":$THEIRS}"
	credential=$(sealed <<<"$question")
	lacks secret tell_hub <<<"$credential"
	contains "$(AS=user2 sealed <<<"$question" | AS=user2 tell_hub)" secret
}

@test "a site can open the history to everyone, and still only the owner can retry" {
	configure_hub 'open-history = Yes'
	contains "$(user retryd history --user user2)" theirs
	run -5 user retryd retry "$THEIRS" --retry-error=same
}

@test "a report is taken from root, and from no user" {
	contains "$(forward 900001 | sealed | tell_hub)" "only root may send a report"
	contains "$(echo '{"version":1,"op":"book-start","uid":2002}' | sealed | tell_hub)" "only root may"
	run -1 user retryd why 900001
	contains "$(forward 900001 | AS=root sealed | AS=root tell_hub)" '"stored":[true]'
	same "$(reason_of 900001)" OK
}

@test "a message that is not sealed, not encrypted, tampered with or replayed is refused" {
	contains "$(forward 900002 | tr -d '\n' | tell_hub)" '"error":"MUNGE'
	contains "$(forward 900002 | AS=root sealed --cipher=none | tell_hub)" "not encrypted"
	message=$(forward 900002 | AS=root sealed)
	contains "$(tell_hub <<<"${message:0:120}AAAA${message:124}")" '"error":"MUNGE: Invalid'
	run -1 user retryd why 900002
	contains "$(AS=root tell_hub <<<"$message")" '"stored":[true]'
	contains "$(AS=root tell_hub <<<"$message")" "Replayed"
	contains "$(ON=hub service log retryd)" "a message to the hub is refused"
}

@test "an oversized message is refused, and the hub goes on" {
	contains "$(forward 900003 "\"pad\":\"$(printf '%70000s' '')\"" | AS=root sealed --zip=none | tell_hub)" "over the limit of 64 KiB"
	contains "$(forward 900003 "\"pad\":\"$(printf '%700000s' '')\"" | AS=root sealed --zip=zlib | tell_hub)" "over the limit of 64 KiB"
	run -1 user retryd why 900003
}

@test "connections that never finish their message crowd out nobody, not even their own host" {
	crowd strangers
	run_job true
	same "$(reason_of "$job")" OK
	calm_down
}

@test "a hub that has lost its history gets it again from the nodes" {
	ON=hub service stop retryd
	ON=hub root sh -c 'rm /var/lib/retryd/history.db*'
	start_hub
	run -4 root retryd why "$THEIRS"
	for node in n1 n2; do
		ON=$node root sqlite3 -cmd '.timeout 5000' /var/lib/retryd/history.db 'DELETE FROM sqlite_sequence'
		ON=$node service restart retryd
	done
	AS=user2 eventually "retryd why $THEIRS"
}

@test "an answer can be read only by who asked" {
	answer=$(echo '{"version":1,"op":"attempts"}' | AS=user2 sealed | tell_hub --sealed)
	run ! user unmunge <<<"$answer"
	contains "$output" Unauthorized
	contains "$(AS=user2 user unmunge <<<"$answer")" theirs
}

# ask_false_hub USER SHELL_TEXT
ask_false_hub() {
	root sh -c 'echo "hub = 127.0.0.1:7000" >/etc/retryd/retryd.conf'
	AS=$1 user python3 /jobs/false_hub.py sh -c "$2" </dev/null 3>&- &
	eventually 'ss -Hltn sport = 7000 | grep .'
	run -3 user retryd history
	wait $!
}

@test "an answer is taken only from root, and only to the question that was asked" {
	ask_false_hub user2 "munge -s '{\"attempts\":[]}'"
	contains "$output" "it is from uid 2002, not root"
	ask_false_hub root "munge -s '{\"attempts\":[],\"answers\":7}'"
	contains "$output" "it is to another request"
	ask_false_hub user2 "echo '{\"attempts\":[]}'"
}

@test "a node of another release is refused, and check names it" {
	message=$(PRIVATE='"version":1,"release":"99.0"' forward 900004 '' "\"host\":\"n9\",\"time_ms\":$(date +%s000)")
	contains "$(AS=root sealed <<<"$message" | AS=root tell_hub)" "and the sender has 99.0"
	run -1 user retryd why 900004
	run -1 user retryd check
	contains "$output" "n9 has release 99.0"
}

@test "a report that the hub cannot read stays on its node, and holds up no other" {
	ON=n1 service stop retryd
	ON=n1 root sqlite3 /var/lib/retryd/history.db "INSERT INTO outbox (report) VALUES ('{\"format\":2}')"
	ON=n1 service start retryd
	run_job -w n1 true
	same "$(reason_of "$job")" OK
	contains "$(ON=n1 service log retryd)" "the hub refuses a report, which stays here"
	ON=n1 eventually 'retryd check | grep "1 reports wait for the hub"'
	ON=n1 root sqlite3 /var/lib/retryd/history.db 'DELETE FROM outbox'
}

@test "check finds a node whose clock is off, and a hub that is away" {
	forward 900005 '' "\"host\":\"n8\",\"time_ms\":$(($(date +%s000) + 95000))" | AS=root sealed | AS=root tell_hub
	run -1 user retryd check
	contains "$output" "the clock of n8 is 1m3"
	ON=hub service stop retryd
	run -3 user retryd check
	contains "$output" "cannot reach the hub"
}

@test "report sums up failures by name and by node" {
	since=$(date -u -d '1 second' +%FT%TZ)
	eventually "test \$(date +%s) -gt $(date -d "$since" +%s)"
	jobs=()
	for who in user1 user2; do
		jobs+=("$(AS=$who submit -J 'odd "name\' -w n1 --array=1-6 true)" "$(AS=$who submit -J sick -w n2 --array=1-4 'sleep 1; false')")
	done
	jobs+=("$(submit -J buggy -w n1 --array=1 false)")
	wait_for_end "$(IFS=, && echo "${jobs[*]}")"
	AS=root eventually "retryd report --since $since --json | jq -e '.attempts == 21'"
	same "$(root retryd report --since "$since" --json | jq -c '[.failures, .by_name[0].name, .by_node[0].reasons]')" '[9,"sick",{"ERROR":8}]'
	contains "$(root retryd report --since "$since" --prometheus)" 'retryd_node_failures{node="n2"} 8'
}

@test "the process that reads the network is not root" {
	for host in hub n1; do
		same "$(ON=$host root ps -o user= -p "$(ON=$host service pid retryd)")" retryd
	done
	listener=$(ON=hub root ss -Hltnp 'sport = 6829' | grep -oP 'pid=\K[0-9]+')
	same "$listener" "$(ON=hub service pid retryd)"
}

@test "a hub whose name cannot be looked up as it starts becomes the hub once it can" {
	ON=hub root sed -i 's/^hub = .*/hub = history.example/' /etc/retryd/retryd.conf
	ON=hub service restart retryd
	ON=hub AS=root eventually "grep 'may be the hub' /var/log/retryd.out"
	run -3 user retryd history
	ON=hub root sh -c 'echo 10.77.0.101 history.example >>/etc/hosts'
	eventually 'retryd history' 30
	run_job --time=7 true
	check_attempt "$job" '.time_limit_s == 420'
}

@test "a directory server that hangs holds up nobody else, and its user only for a moment" {
	configure_hub 'admin-group = helpdesk'
	ON=hub root sh -c 'mv /etc/group /etc/group.real; mkfifo -m 644 /etc/group'
	AS=user2 run reason_of "$THEIRS"
	theirs=$output
	AS=root run reason_of "$THEIRS"
	namespaces_run "$(state_dir)" hub sh -c 'ln /etc/group /etc/group.fifo; mv /etc/group.real /etc/group; : <>/etc/group.fifo; rm /etc/group.fifo'
	same "$theirs $output" "ERROR ERROR"
}
