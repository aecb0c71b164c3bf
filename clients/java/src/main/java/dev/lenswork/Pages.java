package dev.lenswork;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;

/** Follows the page tokens of a list. */
final class Pages<T> {
    record Page<T>(List<T> items, String nextToken) {}

    private final Function<String, CompletableFuture<Page<T>>> fetch;

    /** {@code fetch} gets the empty token for the first page. */
    Pages(Function<String, CompletableFuture<Page<T>>> fetch) {
        this.fetch = fetch;
    }

    CompletableFuture<List<T>> all() {
        return first(Integer.MAX_VALUE);
    }

    CompletableFuture<List<T>> first(int limit) {
        if (limit < 0) {
            throw new InvalidInputException("the limit cannot be negative, as " + limit + " is");
        }
        return limit == 0 ? completedFuture(List.of()) : collect("", limit, new ArrayList<>());
    }

    /** Asks for the first page at once, and for another only when the one before is used up. */
    Stream<T> stream() {
        return Stream.iterate(
                        Futures.await(fetch.apply("")),
                        page -> page != null,
                        page -> page.nextToken().isEmpty() ? null : Futures.await(fetch.apply(page.nextToken())))
                .flatMap(page -> page.items().stream());
    }

    private CompletableFuture<List<T>> collect(String token, int limit, List<T> found) {
        return fetch.apply(token).thenCompose(page -> {
            page.items().stream().limit(limit - found.size()).forEach(found::add);
            return found.size() == limit || page.nextToken().isEmpty()
                    ? completedFuture(List.copyOf(found))
                    : collect(page.nextToken(), limit, found);
        });
    }
}
