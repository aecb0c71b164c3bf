/**
 * Starts jobs on a Lenswork server and reads their results. Begin with {@link dev.lenswork.TransformServer} and
 * {@link dev.lenswork.Job}.
 *
 * <pre>{@code
 * try (var server = new TransformServer("127.0.0.1:2229")) {
 *     var job = new Job(server);
 *     long id = job.startArr("High", "two parts", "clean_parts", List.of("1\tRES 4K7", "2\tCAP 1uF"), "en_US");
 *     System.out.println(job.getResultStepData(id, "cleaned", true).item(2).get("description"));
 * }
 * }</pre>
 *
 * <p>A call that fails throws a {@link dev.lenswork.LensworkException}, after any retries that could help.
 *
 * <p>A method whose name ends in {@code Async} returns a future, which holds no thread while it waits. Cancelling
 * that future, or completing it as {@code orTimeout} does, ends its call. So does interrupting a blocking method,
 * which then throws a {@link java.util.concurrent.CancellationException}. Neither stops a job that has started.
 */
@NullMarked
package dev.lenswork;

import org.jspecify.annotations.NullMarked;
