package dev.lenswork;

import static dev.lenswork.Futures.await;

import dev.lenswork.Pages.Page;
import dev.lenswork.v1.BackfillRequest;
import dev.lenswork.v1.BackfillResponse;
import dev.lenswork.v1.CatalogServiceGrpc;
import dev.lenswork.v1.Dsa;
import dev.lenswork.v1.GetDsaRequest;
import dev.lenswork.v1.GetDsaResponse;
import dev.lenswork.v1.GetReviewRequest;
import dev.lenswork.v1.GetServerInfoRequest;
import dev.lenswork.v1.GetServerInfoResponse;
import dev.lenswork.v1.GetVariableRequest;
import dev.lenswork.v1.GetVariableResponse;
import dev.lenswork.v1.JobServiceGrpc;
import dev.lenswork.v1.JobState;
import dev.lenswork.v1.ListDsasRequest;
import dev.lenswork.v1.ListDsasResponse;
import dev.lenswork.v1.ListJobsRequest;
import dev.lenswork.v1.ListReviewsRequest;
import dev.lenswork.v1.ListSchedulesRequest;
import dev.lenswork.v1.PauseScheduleRequest;
import dev.lenswork.v1.PauseScheduleResponse;
import dev.lenswork.v1.PublishEventRequest;
import dev.lenswork.v1.PublishEventResponse;
import dev.lenswork.v1.ResetVariableRequest;
import dev.lenswork.v1.ResetVariableResponse;
import dev.lenswork.v1.ResumeScheduleRequest;
import dev.lenswork.v1.ResumeScheduleResponse;
import dev.lenswork.v1.ReviewServiceGrpc;
import dev.lenswork.v1.Schedule;
import dev.lenswork.v1.ScheduleServiceGrpc;
import dev.lenswork.v1.SetVariableRequest;
import dev.lenswork.v1.SetVariableResponse;
import dev.lenswork.v1.Variable;
import dev.lenswork.v1.VariableServiceGrpc;
import io.grpc.Channel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A Lenswork server. It connects at the first call, and again whenever it must.
 *
 * <p>Make one for each server and share it: it is thread-safe, and its calls use one connection. None of its threads
 * keeps the JVM alive.
 */
public final class TransformServer implements AutoCloseable {
    final Connection connection;

    /**
     * Makes a client with no token, and the default timeout.
     *
     * @param address {@code HOST:PORT} or {@code http://HOST:PORT} for plain text, {@code https://HOST:PORT} for TLS
     */
    public TransformServer(String address) {
        this(builder(address));
    }

    private TransformServer(Builder settings) {
        connection = new Connection(
                settings.address, settings.token, settings.authority, settings.timeout, settings.traceparent);
    }

    /**
     * Begins a client with a token, a private authority, another timeout or traces.
     *
     * @param address {@code HOST:PORT} or {@code http://HOST:PORT} for plain text, {@code https://HOST:PORT} for TLS
     * @return a builder
     */
    public static Builder builder(String address) {
        return new Builder(Address.parse(address));
    }

    /**
     * Runs a DSA on records, and reads its only output.
     *
     * @param dsa the name of the DSA to run
     * @param records as for {@link Input#records(Iterable)}
     * @return the output's records
     */
    public TransformedRecords run(String dsa, Iterable<? extends List<@Nullable String>> records) {
        return run(dsa, records, null);
    }

    /**
     * Runs a DSA on records, and reads one output.
     *
     * @param dsa the name of the DSA to run
     * @param records as for {@link Input#records(Iterable)}
     * @param step the output to read; null for the only one
     * @return the output's records
     */
    public TransformedRecords run(
            String dsa, Iterable<? extends List<@Nullable String>> records, @Nullable String step) {
        return run(dsa, Input.records(records), step);
    }

    /**
     * Runs a DSA on a file, and reads its only output.
     *
     * @param dsa the name of the DSA to run
     * @param file as for {@link Input#file(Path)}
     * @return the output's records
     */
    public TransformedRecords run(String dsa, Path file) {
        return run(dsa, file, null);
    }

    /**
     * Runs a DSA on a file, and reads one output.
     *
     * @param dsa the name of the DSA to run
     * @param file as for {@link Input#file(Path)}
     * @param step the output to read; null for the only one
     * @return the output's records
     */
    public TransformedRecords run(String dsa, Path file, @Nullable String step) {
        return run(dsa, Input.file(file), step);
    }

    /**
     * Runs a DSA on any input, and reads one output. {@link Job#run} does the same with options.
     *
     * @param dsa the name of the DSA to run
     * @param input what the job works on
     * @param step the output to read; null for the only one
     * @return the output's records
     */
    public TransformedRecords run(String dsa, Input input, @Nullable String step) {
        return await(runAsync(dsa, input, step));
    }

    /**
     * Does what {@link #run(String, Input, String)} does, without blocking.
     *
     * @param dsa the name of the DSA to run
     * @param input what the job works on
     * @param step the output to read; null for the only one
     * @return the output's records
     */
    public CompletableFuture<TransformedRecords> runAsync(String dsa, Input input, @Nullable String step) {
        return new Job(this).runAsync(dsa, input, step);
    }

    /**
     * Finds a job that was started before.
     *
     * @param jobId the job's id
     * @return a {@code Job} that follows it
     */
    public Job getJob(long jobId) {
        return await(getJobAsync(jobId));
    }

    /**
     * Does what {@link #getJob} does, without blocking.
     *
     * @param jobId the job's id
     * @return a {@code Job} that follows it
     */
    public CompletableFuture<Job> getJobAsync(long jobId) {
        return connection.perform(operation ->
                JobStatus.fetch(operation, jobId, Duration.ZERO).thenApply(status -> new Job(this, status)));
    }

    /**
     * Lists the caller's jobs. An admin sees everyone's.
     *
     * @param limit the most jobs to list
     * @return the jobs, newest first
     */
    public List<JobStatus> listJobs(int limit) {
        return listJobs(limit, null, null);
    }

    /**
     * Lists some of the caller's jobs.
     *
     * @param limit the most jobs to list
     * @param dsa only jobs of this DSA; null for all
     * @param state only jobs in this state; null for all
     * @return the jobs, newest first
     */
    public List<JobStatus> listJobs(int limit, @Nullable String dsa, @Nullable JobState state) {
        return await(listJobsAsync(limit, dsa, state));
    }

    /**
     * Does what {@link #listJobs(int, String, JobState)} does, without blocking.
     *
     * @param limit the most jobs to list
     * @param dsa only jobs of this DSA; null for all
     * @param state only jobs in this state; null for all
     * @return the jobs, newest first
     */
    public CompletableFuture<List<JobStatus>> listJobsAsync(int limit, @Nullable String dsa, @Nullable JobState state) {
        return connection.perform(operation -> {
            var request = ListJobsRequest.newBuilder()
                    .setPageSize(limit)
                    .setDsa(Texts.optional(dsa, "the DSA's name"))
                    .setState(Objects.requireNonNullElse(state, JobState.JOB_STATE_UNSPECIFIED));
            return new Pages<JobStatus>(token -> operation
                            .ask(
                                    JobServiceGrpc.getListJobsMethod(),
                                    request.setPageToken(token).build())
                            .thenApply(page -> new Page<>(
                                    page.getJobsList().stream()
                                            .map(JobStatus::new)
                                            .toList(),
                                    page.getNextPageToken())))
                    .first(limit);
        });
    }

    /**
     * Reads the catalogue.
     *
     * @return the DSAs that the caller may run
     */
    public List<Dsa> getProcessMaps() {
        return await(getProcessMapsAsync());
    }

    /**
     * Does what {@link #getProcessMaps} does, without blocking.
     *
     * @return the DSAs that the caller may run
     */
    public CompletableFuture<List<Dsa>> getProcessMapsAsync() {
        return connection.perform(operation -> operation
                .ask(CatalogServiceGrpc.getListDsasMethod(), ListDsasRequest.getDefaultInstance())
                .thenApply(ListDsasResponse::getDsasList));
    }

    /**
     * Describes one DSA.
     *
     * @param name the DSA's name
     * @return its fields, parameters, outputs and connections
     */
    public Dsa getProcessMap(String name) {
        return await(getProcessMapAsync(name));
    }

    /**
     * Does what {@link #getProcessMap} does, without blocking.
     *
     * @param name the DSA's name
     * @return its fields, parameters, outputs and connections
     */
    public CompletableFuture<Dsa> getProcessMapAsync(String name) {
        return connection.perform(operation -> {
            var request = GetDsaRequest.newBuilder().setName(Texts.required(name, () -> "the DSA's name"));
            return operation
                    .ask(CatalogServiceGrpc.getGetDsaMethod(), request.build())
                    .thenApply(GetDsaResponse::getDsa);
        });
    }

    /**
     * Reads a lasting variable.
     *
     * @param name the variable's name
     * @param per a value for each parameter in the variable's own {@code per}; empty if it has none
     * @return the variable as it is now
     */
    public Variable getVariable(String name, Map<String, String> per) {
        return await(getVariableAsync(name, per));
    }

    /**
     * Does what {@link #getVariable} does, without blocking.
     *
     * @param name the variable's name
     * @param per a value for each parameter in the variable's own {@code per}; empty if it has none
     * @return the variable as it is now
     */
    public CompletableFuture<Variable> getVariableAsync(String name, Map<String, String> per) {
        return connection.perform(operation -> {
            var request = GetVariableRequest.newBuilder()
                    .setName(Texts.required(name, () -> "the variable's name"))
                    .putAllPer(Texts.params(per));
            return operation
                    .ask(VariableServiceGrpc.getGetVariableMethod(), request.build())
                    .thenApply(GetVariableResponse::getVariable);
        });
    }

    /**
     * Sets a lasting variable, once the jobs that write it have ended. The call is sent once, since a repeat could undo
     * a job's change.
     *
     * @param name the variable's name
     * @param per a value for each parameter in the variable's own {@code per}; empty if it has none
     * @param value its new value
     * @return the variable as it is now
     * @throws UnavailableException if no answer came; the change may have been made all the same
     */
    public Variable setVariable(String name, Map<String, String> per, String value) {
        return await(setVariableAsync(name, per, value));
    }

    /**
     * Does what {@link #setVariable} does, without blocking.
     *
     * @param name the variable's name
     * @param per a value for each parameter in the variable's own {@code per}; empty if it has none
     * @param value its new value
     * @return the variable as it is now
     */
    public CompletableFuture<Variable> setVariableAsync(String name, Map<String, String> per, String value) {
        return connection.perform(operation -> {
            var request = SetVariableRequest.newBuilder()
                    .setName(Texts.required(name, () -> "the variable's name"))
                    .putAllPer(Texts.params(per))
                    .setValue(Texts.required(value, () -> "the variable's value"));
            return operation
                    .askOnceReachable(VariableServiceGrpc.getSetVariableMethod(), request.build())
                    .thenApply(SetVariableResponse::getVariable);
        });
    }

    /**
     * Gives a lasting variable its default again, in the way that {@link #setVariable} sets it.
     *
     * @param name the variable's name
     * @param per a value for each parameter in the variable's own {@code per}; empty if it has none
     * @return the variable as it is now
     * @throws UnavailableException if no answer came; the change may have been made all the same
     */
    public Variable resetVariable(String name, Map<String, String> per) {
        return await(resetVariableAsync(name, per));
    }

    /**
     * Does what {@link #resetVariable} does, without blocking.
     *
     * @param name the variable's name
     * @param per a value for each parameter in the variable's own {@code per}; empty if it has none
     * @return the variable as it is now
     */
    public CompletableFuture<Variable> resetVariableAsync(String name, Map<String, String> per) {
        return connection.perform(operation -> {
            var request = ResetVariableRequest.newBuilder()
                    .setName(Texts.required(name, () -> "the variable's name"))
                    .putAllPer(Texts.params(per));
            return operation
                    .askOnceReachable(VariableServiceGrpc.getResetVariableMethod(), request.build())
                    .thenApply(ResetVariableResponse::getVariable);
        });
    }

    /**
     * Starts a job of each DSA that has an event as its trigger.
     *
     * @param name as a DSA's trigger has it
     * @param data what {@code Job.eventData} gives; null for none
     * @param requestId makes the call safe to repeat from another process; null or empty for a new one
     * @return the jobs' ids
     */
    public List<Long> publishEvent(String name, @Nullable String data, @Nullable String requestId) {
        return await(publishEventAsync(name, data, requestId));
    }

    /**
     * Does what {@link #publishEvent} does, without blocking.
     *
     * @param name as a DSA's trigger has it
     * @param data what {@code Job.eventData} gives; null for none
     * @param requestId makes the call safe to repeat from another process; null or empty for a new one
     * @return the jobs' ids
     */
    public CompletableFuture<List<Long>> publishEventAsync(
            String name, @Nullable String data, @Nullable String requestId) {
        return connection.perform(operation -> {
            var request = PublishEventRequest.newBuilder()
                    .setName(Texts.required(name, () -> "the event's name"))
                    .setData(Texts.optional(data, "the event's data"))
                    .setRequestId(Texts.requestId(Texts.optional(requestId, "the request id")));
            return operation
                    .ask(ScheduleServiceGrpc.getPublishEventMethod(), request.build())
                    .thenApply(PublishEventResponse::getJobIdsList);
        });
    }

    /**
     * Lists the schedules, for an admin.
     *
     * @return all of them
     */
    public List<Schedule> listSchedules() {
        return await(listSchedulesAsync());
    }

    /**
     * Does what {@link #listSchedules} does, without blocking.
     *
     * @return all of them
     */
    public CompletableFuture<List<Schedule>> listSchedulesAsync() {
        return connection.perform(operation -> {
            var request = ListSchedulesRequest.newBuilder();
            return new Pages<Schedule>(token -> operation
                            .ask(
                                    ScheduleServiceGrpc.getListSchedulesMethod(),
                                    request.setPageToken(token).build())
                            .thenApply(page -> new Page<>(page.getSchedulesList(), page.getNextPageToken())))
                    .all();
        });
    }

    /**
     * Lets a schedule start no more jobs. One that is running goes on.
     *
     * @param dsa the name of its DSA
     * @return the schedule as it is now
     */
    public Schedule pauseSchedule(String dsa) {
        return await(pauseScheduleAsync(dsa));
    }

    /**
     * Does what {@link #pauseSchedule} does, without blocking.
     *
     * @param dsa the name of its DSA
     * @return the schedule as it is now
     */
    public CompletableFuture<Schedule> pauseScheduleAsync(String dsa) {
        return connection.perform(operation -> {
            var request = PauseScheduleRequest.newBuilder().setDsa(Texts.required(dsa, () -> "the DSA's name"));
            return operation
                    .ask(ScheduleServiceGrpc.getPauseScheduleMethod(), request.build())
                    .thenApply(PauseScheduleResponse::getSchedule);
        });
    }

    /**
     * Ends a pause. The schedule's {@code missed} says which of the plan times that have passed now run.
     *
     * @param dsa the name of its DSA
     * @return the schedule as it is now
     */
    public Schedule resumeSchedule(String dsa) {
        return await(resumeScheduleAsync(dsa));
    }

    /**
     * Does what {@link #resumeSchedule} does, without blocking.
     *
     * @param dsa the name of its DSA
     * @return the schedule as it is now
     */
    public CompletableFuture<Schedule> resumeScheduleAsync(String dsa) {
        return connection.perform(operation -> {
            var request = ResumeScheduleRequest.newBuilder().setDsa(Texts.required(dsa, () -> "the DSA's name"));
            return operation
                    .ask(ScheduleServiceGrpc.getResumeScheduleMethod(), request.build())
                    .thenApply(ResumeScheduleResponse::getSchedule);
        });
    }

    /**
     * Queues a job for each plan time in a range. The call is sent once, since a repeat would double the jobs.
     *
     * @param dsa the name of a DSA with a schedule
     * @param start a date or a time in the schedule's zone, or an RFC 3339 time
     * @param end the same; it belongs to the range
     * @return the jobs' ids
     * @throws UnavailableException if no answer came; the jobs may have been queued all the same
     */
    public List<Long> backfill(String dsa, String start, String end) {
        return await(backfillAsync(dsa, start, end));
    }

    /**
     * Does what {@link #backfill} does, without blocking.
     *
     * @param dsa the name of a DSA with a schedule
     * @param start a date or a time in the schedule's zone, or an RFC 3339 time
     * @param end the same; it belongs to the range
     * @return the jobs' ids
     */
    public CompletableFuture<List<Long>> backfillAsync(String dsa, String start, String end) {
        return connection.perform(operation -> {
            var request = BackfillRequest.newBuilder()
                    .setDsa(Texts.required(dsa, () -> "the DSA's name"))
                    .setStart(Texts.required(start, () -> "the start"))
                    .setEnd(Texts.required(end, () -> "the end"));
            return operation
                    .askOnceReachable(ScheduleServiceGrpc.getBackfillMethod(), request.build())
                    .thenApply(BackfillResponse::getJobIdsList);
        });
    }

    /**
     * Lists the reviews that the caller may decide.
     *
     * @param limit the most reviews to list
     * @param all whether to list those too that are no longer open
     * @return the reviews, newest first
     */
    public List<Review> listReviews(int limit, boolean all) {
        return await(listReviewsAsync(limit, all));
    }

    /**
     * Does what {@link #listReviews} does, without blocking.
     *
     * @param limit the most reviews to list
     * @param all whether to list those too that are no longer open
     * @return the reviews, newest first
     */
    public CompletableFuture<List<Review>> listReviewsAsync(int limit, boolean all) {
        var request = ListReviewsRequest.newBuilder().setPageSize(limit).setAll(all);
        return connection.perform(operation -> new Pages<Review>(token -> operation
                        .ask(
                                ReviewServiceGrpc.getListReviewsMethod(),
                                request.setPageToken(token).build())
                        .thenApply(page -> new Page<>(
                                page.getReviewsList().stream()
                                        .map(review -> new Review(connection, review))
                                        .toList(),
                                page.getNextPageToken())))
                .first(limit));
    }

    /**
     * Finds a review.
     *
     * @param jobId its job's id
     * @param step its step's name; null for the job's only review, or its only open one
     * @return the review as it is now
     */
    public Review getReview(long jobId, @Nullable String step) {
        return await(getReviewAsync(jobId, step));
    }

    /**
     * Does what {@link #getReview} does, without blocking.
     *
     * @param jobId its job's id
     * @param step its step's name; null for the job's only review, or its only open one
     * @return the review as it is now
     */
    public CompletableFuture<Review> getReviewAsync(long jobId, @Nullable String step) {
        return connection.perform(operation -> {
            var request =
                    GetReviewRequest.newBuilder().setJobId(jobId).setStep(Texts.optional(step, "the step's name"));
            return operation
                    .ask(ReviewServiceGrpc.getGetReviewMethod(), request.build())
                    .thenApply(answer -> new Review(connection, answer.getReview()));
        });
    }

    /**
     * Describes the server.
     *
     * @return its version and limits
     */
    public GetServerInfoResponse getServerInfo() {
        return await(getServerInfoAsync());
    }

    /**
     * Does what {@link #getServerInfo} does, without blocking.
     *
     * @return its version and limits
     */
    public CompletableFuture<GetServerInfoResponse> getServerInfoAsync() {
        return connection.perform(operation ->
                operation.ask(CatalogServiceGrpc.getGetServerInfoMethod(), GetServerInfoRequest.getDefaultInstance()));
    }

    /**
     * Tries the server once, with no retry.
     *
     * @return whether it answers, even if only to refuse the token
     */
    public boolean ping() {
        return await(pingAsync());
    }

    /**
     * Does what {@link #ping} does, without blocking.
     *
     * @return whether it answers, even if only to refuse the token
     */
    public CompletableFuture<Boolean> pingAsync() {
        return connection.perform(operation -> operation
                .askOnce(CatalogServiceGrpc.getGetServerInfoMethod(), GetServerInfoRequest.getDefaultInstance())
                .handle((info, failure) ->
                        failure == null || !(Failures.unwrap(failure) instanceof UnavailableException)));
    }

    /** {@return the channel, for the stubs in {@code dev.lenswork.v1}. It sends the token, and retries nothing} */
    public Channel channel() {
        return connection.channel;
    }

    /** Closes the connection. Calls under way and later ones fail with {@link IllegalStateException}; jobs go on. */
    @Override
    public void close() {
        connection.channel.shutdownNow();
    }

    @Override
    public String toString() {
        return "TransformServer[" + connection.address + "]";
    }

    /** The settings of a {@link TransformServer}. */
    public static final class Builder {
        /** As good as endless, and safe to add to. */
        private static final Duration LONGEST_TIMEOUT = Duration.ofDays(36_500);

        private final Address address;
        private String token = "";
        private @Nullable Path authority;
        private Duration timeout = Duration.ofSeconds(60);
        private Supplier<@Nullable String> traceparent = () -> null;

        private Builder(Address address) {
            this.address = address;
        }

        /**
         * Sets the token that every call carries.
         *
         * @param token from {@code lenswork token create}; null or empty for none
         * @return this builder
         */
        public Builder token(@Nullable String token) {
            this.token = Texts.header(token, "the token");
            return this;
        }

        /**
         * Trusts a private authority, in place of the JVM's.
         *
         * @param certificates a PEM file; null for the JVM's authorities
         * @return this builder
         */
        public Builder authority(@Nullable Path certificates) {
            authority = certificates;
            return this;
        }

        /**
         * Sets how long a call goes on trying without progress. It never limits the wait for a healthy job.
         *
         * @param timeout 60 seconds by default
         * @return this builder
         */
        public Builder timeout(Duration timeout) {
            if (timeout.isNegative() || timeout.isZero()) {
                throw new InvalidInputException("the timeout must be more than zero, not " + timeout);
            }
            this.timeout = timeout.compareTo(LONGEST_TIMEOUT) < 0 ? timeout : LONGEST_TIMEOUT;
            return this;
        }

        /**
         * Makes jobs part of their callers' traces.
         *
         * @param traceparent gives the W3C header's value, or null for none; it is asked on the calling thread
         * @return this builder
         */
        public Builder traceparent(Supplier<@Nullable String> traceparent) {
            this.traceparent = Objects.requireNonNull(traceparent);
            return this;
        }

        /** {@return a client with these settings} */
        public TransformServer build() {
            return new TransformServer(this);
        }
    }
}
