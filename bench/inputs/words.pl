# Counts, sorts and rewrites made-up words.
my ($state, %seen) = (1);
for my $round (1 .. 120_000) {
    $state = $state * 48271 % 2147483647;
    my $word = join '', map { chr 97 + ($state >> 3 * $_) % 8 } 0 .. 4;
    $word =~ s/(.)\1+/\U$1/g;
    $seen{$word}++;
    eval "$round + 1" if $round % 100 == 0;
}
print "$_ $seen{$_}\n" for (sort { $seen{$b} <=> $seen{$a} or $a cmp $b } keys %seen)[0 .. 99];
