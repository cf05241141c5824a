#!/usr/bin/env perl
# A trialgrid worker: random search on a bowl. docs/reference/programs.md has the protocol.
use strict;
use warnings;
use JSON::PP;

$| = 1;    # Each line must leave at once.
while (my $line = <STDIN>) {
    my $request = decode_json($line);
    srand($request->{seed});
    my $best;
    for my $count (1 .. $request->{evaluations}) {
        my $cost = (rand($request->{params}{width}) - 1)**2;
        next if defined $best && $cost >= $best;
        $best = $cost;
        print encode_json({ report => { cost => $cost, evaluations => $count } }), "\n";
    }
    print encode_json({ trial => $request->{trial}, cost => $best }), "\n";
}
