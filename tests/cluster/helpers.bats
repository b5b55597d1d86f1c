#!/usr/bin/env bats
# The checks that the other tests rest on.
load ../cluster

fails_in_pipe() { false | cat; }

@test "no check passes on the silence of a command that has failed" {
	run -1 same "$(false)" ""
	run -1 contains text "$(false)"
	run -1 prints_nothing false
	run -1 prints_nothing fails_in_pipe
	run -1 lacks secret false
	run ! lacks "$(false)" secret
}

@test "a check that something is absent fails if it is there" {
	prints_nothing true
	lacks secret echo public
	run -1 prints_nothing echo word
	run -1 lacks secret echo a secret
}
