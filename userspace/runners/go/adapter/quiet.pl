# Runs a Go test program with -test.v, and takes out of its output what that flag added.
use strict;
use warnings;

my $WNOHANG = 1;
my ( $current, $in_log, %logs ) = ( q{}, 0 );

# Without the flag, a test's log is shown only if it fails, below the line that says so.
sub quieten {
    my ($line) = @_;
    if ( $line =~ /\A [ ]{4} \S+ [.]go:\d+: [ ]/x || ( $in_log && $line =~ /\A [ ]{8}/x && $line !~ /\A [ ]+ ---/x ) ) {
        $logs{$current} .= $line;
        $in_log = 1;
        return q{};
    }
    $in_log = 0;
    return $1 if $line =~ /\A (.*?) === [ ] (?:ATTR|ARTIFACTS) [ ]/x;
    if ( $line =~ /\A (.*?) === [ ] (?:RUN|PAUSE|CONT|NAME) [ ]+ (\S*) \n/x ) {
        $current = $2;
        return $1;
    }
    if ( $line =~ /\A (.*?) ([ ]*) --- [ ] (PASS|SKIP|FAIL): [ ] (\S+) [ ] [(]/x ) {
        my ( $before, $indent, $result, $log ) = ( $1, $2, $3, delete $logs{$4} // q{} );
        return $result eq 'FAIL' ? $line . ( $log =~ s/^/$indent/gmrx ) x ( $log ne q{} ) : $before;
    }
    return $line;
}

# A process that a test left may hold the pipe open, so the program's own end is watched too.
sub relay {
    my ( $output, $child ) = @_;
    my ( $text, $status ) = (q{});
    while (1) {
        vec( my $readable = q{}, fileno $output, 1 ) = 1;
        my $ready = select $readable, undef, undef, defined $status ? 0 : 0.1;
        if ( $ready > 0 ) {
            last if !sysread $output, $text, 1 << 16, length $text;
            my $whole = substr $text, 0, rindex( $text, "\n" ) + 1, q{};
            print map { quieten($_) } split /^/x, $whole;
        }
        elsif ( defined $status ) {
            exec 'cat' if open( STDIN, '<&', $output ) && !( fork // 1 );
            last;
        }
        $status = $? if !defined $status && waitpid( $child, $WNOHANG ) == $child;
    }
    print $text;
    return $status // ( waitpid( $child, 0 ) && $? );
}

my $program = shift;
pipe my $output, my $input or exec $program, @ARGV;
my $child = fork // exec $program, @ARGV;
if ( !$child ) {
    open STDOUT, '>&', $input and open STDERR, '>&', $input and exec {$program} $program, '-test.v=true', @ARGV;
    die "leakwatch: cannot run $program: $!\n";
}
close $input;
binmode $_ for $output, \*STDOUT;
local $| = 1;
local $SIG{INT} = 'IGNORE';    # a terminal sends it to the child too
local @SIG{qw(QUIT TERM HUP)} = ( sub { kill $_[0], $child } ) x 3;

my $status = relay( $output, $child );
local @SIG{qw(INT QUIT TERM HUP)} = ('DEFAULT') x 4;
kill $status & 127, $$ if $status & 127;
exit $status >> 8;
