package dev.lenswork;

import static dev.lenswork.Futures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.protobuf.Timestamp;
import dev.lenswork.v1.CancelJobRequest;
import dev.lenswork.v1.DeleteJobRequest;
import dev.lenswork.v1.Delivery;
import dev.lenswork.v1.ErrorReason;
import dev.lenswork.v1.GetJobLogRequest;
import dev.lenswork.v1.GetJobLogResponse;
import dev.lenswork.v1.GetResultStepDataRequest;
import dev.lenswork.v1.JobOptions;
import dev.lenswork.v1.JobServiceGrpc;
import dev.lenswork.v1.LogEntry;
import dev.lenswork.v1.RetryJobRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts jobs, follows them and reads their results.
 *
 * <p>Options stay set for every later start. The methods that take no id are about the job that was started last, or
 * that {@link TransformServer#getJob} found, and ask the server each time. A {@code Job} is cheap to make. Threads may
 * share one once its options are set, if they pass ids.
 */
public final class Job extends StartForms {
    /** The {@linkplain LensworkException#code() code} of a read that comes too early. */
    public static final int JOB_NOT_COMPLETED = ErrorReason.ERROR_REASON_JOB_NOT_COMPLETED_VALUE;

    /** Short enough that proxies leave a quiet call open. */
    private static final Duration LONGEST_POLL = Duration.ofSeconds(10);

    private record Started(long id, String separator) {}

    private final Connection connection;
    private volatile JobOptions options = JobOptions.getDefaultInstance();
    private volatile boolean readsAgain;
    private volatile @Nullable Started latest;

    /**
     * Makes a job that is not started yet.
     *
     * @param server where it is to run
     */
    public Job(TransformServer server) {
        connection = server.connection;
    }

    Job(TransformServer server, JobStatus status) {
        this(server);
        latest = new Started(status.id(), status.separator());
    }

    /**
     * Sets what splits lines into fields, and joins them in {@link TransformedRecord#tabSepResult()}.
     *
     * @param separator null or empty for a tab; a file's is then found from its content
     * @return this job
     */
    public Job setSeparatorChar(@Nullable String separator) {
        return with(options.toBuilder().setSeparator(Texts.optional(separator, "the separator")));
    }

    /**
     * Sets whether control characters are dropped from the input. Tabs, line breaks and the separator stay.
     *
     * @param filterData false by default
     * @return this job
     */
    public Job setFilterData(boolean filterData) {
        return with(options.toBuilder().setFilterData(filterData));
    }

    /**
     * Has the results mailed. A read then fails with {@code ERROR_REASON_RESULTS_DELIVERED}, unless the mail fails.
     *
     * @param address one or more, separated by commas; null or empty for none
     * @return this job
     */
    public Job setEmail(@Nullable String address) {
        return with(options.toBuilder().setEmail(Texts.optional(address, "the email address")));
    }

    /**
     * Has the results uploaded by FTP. Reads are then as after {@link #setEmail}.
     *
     * @param configuration its name on the server; null or empty for none
     * @return this job
     */
    public Job setFtp(@Nullable String configuration) {
        return with(options.toBuilder().setFtp(Texts.optional(configuration, "the FTP configuration")));
    }

    /**
     * Sets a parameter of the DSA.
     *
     * @param name as the DSA declares it
     * @param value null for the DSA's default
     * @return this job
     */
    public Job setParam(String name, @Nullable String value) {
        Texts.required(name, () -> "a parameter's name");
        return with(
                value == null
                        ? options.toBuilder().removeParams(name)
                        : options.toBuilder().putParams(name, Texts.required(value, () -> "the parameter " + name)));
    }

    /**
     * Says how numbers and dates are written in the input.
     *
     * @param locale such as "de_DE"; null or empty to read only what can mean one thing
     * @return this job
     */
    public Job setInputLocale(@Nullable String locale) {
        return with(options.toBuilder().setInputLocale(Texts.optional(locale, "the input locale")));
    }

    /**
     * Sets what {@code Job.planTime} gives in the DSA.
     *
     * @param time null for the time at which the job is accepted
     * @return this job
     */
    public Job setPlanTime(@Nullable Instant time) {
        if (time == null) {
            return with(options.toBuilder().clearPlanTime());
        }
        var stamp = Timestamp.newBuilder().setSeconds(time.getEpochSecond()).setNanos(time.getNano());
        return with(options.toBuilder().setPlanTime(stamp));
    }

    /**
     * Makes a start safe to repeat from another process: the same id with the same content gives the same job.
     *
     * @param requestId null or empty for a new one at each start
     * @return this job
     */
    public Job setRequestId(@Nullable String requestId) {
        return with(options.toBuilder().setRequestId(Texts.optional(requestId, "the request id")));
    }

    /**
     * Sets the priority, for starts that name none.
     *
     * @param priority medium by default
     * @return this job
     */
    public Job setPriority(Priority priority) {
        return with(options.toBuilder().setPriority(priority.toWire()));
    }

    /**
     * Sets the description, for starts that give none.
     *
     * @param description shown in lists of jobs
     * @return this job
     */
    public Job setDescription(@Nullable String description) {
        return with(options.toBuilder().setDescription(Texts.optional(description, "the description")));
    }

    /**
     * Sets the locale of the output, for starts that name none.
     *
     * @param locale such as "en_US"; null or empty for the default
     * @return this job
     */
    public Job setLocale(@Nullable String locale) {
        return with(options.toBuilder().setLocale(Texts.optional(locale, "the locale")));
    }

    /**
     * Lets this object read results that were already retrieved or delivered, for as long as the server keeps them.
     *
     * @param again false by default: results are retrieved once
     * @return this job
     */
    public Job setReadAgain(boolean again) {
        readsAgain = again;
        return this;
    }

    /**
     * Starts a job with the options that are set.
     *
     * @param dsa the name of the DSA to run
     * @param input what the job works on
     * @return the job's id
     */
    public long start(String dsa, Input input) {
        return await(startAsync(dsa, input));
    }

    /**
     * Does what {@link #start(String, Input)} does, without blocking.
     *
     * @param dsa the name of the DSA to run
     * @param input what the job works on
     * @return the job's id
     */
    public CompletableFuture<Long> startAsync(String dsa, Input input) {
        return connection.perform(
                operation -> begin(operation, options, dsa, input).thenApply(Started::id));
    }

    @Override
    public CompletableFuture<Long> startAsync(
            Priority priority, @Nullable String description, String dsa, Input input, @Nullable String locale) {
        return connection.perform(operation -> {
            var given = JobOptions.newBuilder()
                    .setPriority(priority.toWire())
                    .setDescription(Texts.optional(description, "the description"))
                    .setLocale(Texts.optional(locale, "the locale"));
            // Merging keeps what is set where the call gives nothing.
            return begin(operation, options.toBuilder().mergeFrom(given.build()).build(), dsa, input)
                    .thenApply(Started::id);
        });
    }

    /**
     * Starts a job with the options that are set, waits for it, and reads an output. If that goes out by mail or FTP,
     * this waits for the first try too, and fails with {@code ERROR_REASON_RESULTS_DELIVERED} unless the delivery fails.
     *
     * @param dsa the name of the DSA to run
     * @param input what the job works on
     * @param step the output to read; null for the only one, or the only one that is not delivered
     * @return its records
     */
    public TransformedRecords run(String dsa, Input input, @Nullable String step) {
        return await(runAsync(dsa, input, step));
    }

    /**
     * Does what {@link #run} does, without blocking.
     *
     * @param dsa the name of the DSA to run
     * @param input what the job works on
     * @param step the output to read; null for the only one
     * @return its records
     */
    public CompletableFuture<TransformedRecords> runAsync(String dsa, Input input, @Nullable String step) {
        return connection.perform(operation -> {
            var request = readRequest(step, true);
            return begin(operation, options, dsa, input)
                    .thenCompose(job -> reader(operation, job, request)
                            .readAll()
                            .exceptionallyCompose(
                                    failure -> Failures.has(failure, ErrorReason.ERROR_REASON_MULTIPLE_OUTPUTS)
                                            ? readUndelivered(operation, job, request, failure)
                                            : failedFuture(failure)));
        });
    }

    /**
     * Reads the only output of a job.
     *
     * @param jobId the job's id
     * @param wait whether to wait for the results, however long the job takes
     * @return its records
     * @throws JobNotCompletedException if they are not there yet, and {@code wait} is false
     */
    public TransformedRecords getResultData(long jobId, boolean wait) {
        return await(getResultDataAsync(jobId, wait));
    }

    /**
     * Does what {@link #getResultData} does, without blocking.
     *
     * @param jobId the job's id
     * @param wait whether to wait for the results, however long the job takes
     * @return its records
     */
    public CompletableFuture<TransformedRecords> getResultDataAsync(long jobId, boolean wait) {
        return read(jobId, null, wait);
    }

    /**
     * Reads one output, which is there as soon as its step has completed.
     *
     * @param jobId the job's id
     * @param step the output's name
     * @param wait whether to wait for the results, however long the job takes
     * @return its records
     * @throws JobNotCompletedException if they are not there yet, and {@code wait} is false
     */
    public TransformedRecords getResultStepData(long jobId, String step, boolean wait) {
        return await(getResultStepDataAsync(jobId, step, wait));
    }

    /**
     * Does what {@link #getResultStepData} does, without blocking.
     *
     * @param jobId the job's id
     * @param step the output's name
     * @param wait whether to wait for the results, however long the job takes
     * @return its records
     */
    public CompletableFuture<TransformedRecords> getResultStepDataAsync(long jobId, String step, boolean wait) {
        return read(jobId, step, wait);
    }

    /**
     * Reads the only output of a job, as {@link #streamResultStepData} reads a named one.
     *
     * @param jobId the job's id
     * @param wait whether to wait for the results, however long the job takes
     * @return its records, in a stream to be closed
     */
    public Stream<TransformedRecord> streamResultData(long jobId, boolean wait) {
        return stream(jobId, null, wait);
    }

    /**
     * Reads one output of any size in constant memory. Nothing is asked of the server until the first record is
     * wanted, and it then sends no faster than the records are used. Closing the stream ends the call.
     *
     * @param jobId the job's id
     * @param step the output's name
     * @param wait whether to wait for the results, however long the job takes
     * @return its records, in a stream to be closed
     */
    public Stream<TransformedRecord> streamResultStepData(long jobId, String step, boolean wait) {
        return stream(jobId, step, wait);
    }

    /**
     * Gives the id of the job that was started last, or found.
     *
     * @return that id
     * @throws IllegalStateException if there is none
     */
    public long id() {
        Started job = latest;
        if (job == null) {
            throw new IllegalStateException("this Job has not been started; TransformServer.getJob finds one that has");
        }
        return job.id();
    }

    /** {@return whether the job has completed, failed or been cancelled by now} */
    public boolean isDone() {
        return status().isDone();
    }

    /** {@return whether every output has been read to its end by now} */
    public boolean isResultsRetrieved() {
        return status().isResultsRetrieved();
    }

    /** {@return the job's steps as they are now} */
    public List<JobStep> steps() {
        return status().steps();
    }

    /** {@return the job's mails and uploads as they are now} */
    public List<Delivery> deliveries() {
        return status().deliveries();
    }

    /**
     * Asks the server about the job.
     *
     * @return the job as it is now
     */
    public JobStatus status() {
        return await(statusAsync());
    }

    /**
     * Does what {@link #status} does, without blocking.
     *
     * @return the job as it is now
     */
    public CompletableFuture<JobStatus> statusAsync() {
        return connection.perform(operation -> JobStatus.fetch(operation, id(), Duration.ZERO));
    }

    /**
     * Waits for the job to end, however long that takes and however it ends.
     *
     * @return the job at its end
     */
    public JobStatus waitUntilDone() {
        return await(waitUntilDoneAsync());
    }

    /**
     * Does what {@link #waitUntilDone} does, without blocking.
     *
     * @return the job at its end
     */
    public CompletableFuture<JobStatus> waitUntilDoneAsync() {
        return connection.perform(operation -> pollUntilDone(operation, id()));
    }

    /**
     * Stops the job, or gives up its pending deliveries. That is an error if it has completed or failed without any.
     *
     * @return the cancelled job
     */
    public JobStatus cancel() {
        return await(cancelAsync());
    }

    /**
     * Does what {@link #cancel} does, without blocking.
     *
     * @return the cancelled job
     */
    public CompletableFuture<JobStatus> cancelAsync() {
        return connection.perform(operation -> operation
                .ask(
                        JobServiceGrpc.getCancelJobMethod(),
                        CancelJobRequest.newBuilder().setJobId(id()).build())
                .thenApply(answer -> new JobStatus(answer.getJob())));
    }

    /**
     * Lets the job go on from the step at which it failed or was cancelled, or tries its failed deliveries again. The
     * call is sent once, since a repeat could run that step twice.
     *
     * @return the job, under the same id
     * @throws UnavailableException if no answer came; the job may have been retried all the same
     */
    public JobStatus retry() {
        return await(retryAsync());
    }

    /**
     * Does what {@link #retry} does, without blocking.
     *
     * @return the job, under the same id
     */
    public CompletableFuture<JobStatus> retryAsync() {
        return connection.perform(operation -> operation
                .askOnceReachable(
                        JobServiceGrpc.getRetryJobMethod(),
                        RetryJobRequest.newBuilder().setJobId(id()).build())
                .thenApply(answer -> new JobStatus(answer.getJob())));
    }

    /**
     * Deletes the job, which must have ended, with its input, results, log, reviews and children. The call is sent once,
     * since a repeat would not find the job.
     *
     * @throws UnavailableException if no answer came; the job may have been deleted all the same
     */
    public void delete() {
        await(deleteAsync());
    }

    /**
     * Does what {@link #delete} does, without blocking.
     *
     * @return a future that completes once the job is gone
     */
    public CompletableFuture<Void> deleteAsync() {
        return connection.perform(operation -> operation
                .askOnceReachable(
                        JobServiceGrpc.getDeleteJobMethod(),
                        DeleteJobRequest.newBuilder().setJobId(id()).build())
                .thenAccept(answer -> {}));
    }

    /**
     * Reads the job's log.
     *
     * @return its entries so far
     */
    public List<LogEntry> log() {
        return await(logAsync());
    }

    /**
     * Does what {@link #log} does, without blocking.
     *
     * @return its entries so far
     */
    public CompletableFuture<List<LogEntry>> logAsync() {
        return connection.perform(operation -> operation
                .ask(
                        JobServiceGrpc.getGetJobLogMethod(),
                        GetJobLogRequest.newBuilder().setJobId(id()).build())
                .thenApply(GetJobLogResponse::getEntriesList));
    }

    @Override
    public String toString() {
        Started job = latest;
        return "Job[" + (job == null ? "not started" : "id=" + job.id()) + ", server=" + connection.address + "]";
    }

    private Job with(JobOptions.Builder changed) {
        options = changed.build();
        return this;
    }

    private CompletableFuture<Started> begin(Operation operation, JobOptions chosen, String dsa, Input input) {
        var complete = chosen.toBuilder().setDsa(Texts.required(dsa, () -> "the DSA's name"));
        complete.setRequestId(Texts.requestId(chosen.getRequestId()));
        return input.start(operation, complete.build()).thenApply(id -> {
            var job = new Started(id, chosen.getSeparator());
            latest = job;
            return job;
        });
    }

    private CompletableFuture<TransformedRecords> read(long jobId, @Nullable String step, boolean wait) {
        return connection.perform(operation ->
                openReader(operation, jobId, readRequest(step, wait)).thenCompose(ResultReader::readAll));
    }

    private Stream<TransformedRecord> stream(long jobId, @Nullable String step, boolean wait) {
        var operation = new Operation(connection);
        var request = readRequest(step, wait);
        return RecordStream.of(operation, () -> openReader(operation, jobId, request));
    }

    private GetResultStepDataRequest readRequest(@Nullable String step, boolean wait) {
        return GetResultStepDataRequest.newBuilder()
                .setStep(Texts.optional(step, "the step's name"))
                .setWait(wait)
                .setAgain(readsAgain)
                .build();
    }

    /** Records are joined with the separator that their own job was started with, so another job's must be fetched. */
    private CompletableFuture<ResultReader> openReader(
            Operation operation, long jobId, GetResultStepDataRequest request) {
        Started known = latest;
        CompletableFuture<Started> found = known != null && known.id() == jobId
                ? completedFuture(known)
                : JobStatus.fetch(operation, jobId, Duration.ZERO)
                        .thenApply(job -> new Started(jobId, job.separator()));
        return found.thenApply(job -> reader(operation, job, request));
    }

    private static ResultReader reader(Operation operation, Started job, GetResultStepDataRequest request) {
        return new ResultReader(
                operation, request.toBuilder().setJobId(job.id()).build(), job.separator());
    }

    /** Of several outputs, reads the only one that is not delivered. Only a job that has ended tells which are. */
    private static CompletableFuture<TransformedRecords> readUndelivered(
            Operation operation, Started job, GetResultStepDataRequest request, Throwable ambiguity) {
        return pollUntilDone(operation, job.id()).thenCompose(ended -> {
            ended.requireCompleted();
            List<String> sent =
                    ended.deliveries().stream().map(Delivery::getStep).toList();
            List<String> kept = ended.steps().stream()
                    .filter(step -> step.isOutputStep() && !sent.contains(step.name()))
                    .map(JobStep::name)
                    .toList();
            if (kept.size() != 1) {
                return failedFuture(ambiguity);
            }
            return reader(
                            operation,
                            job,
                            request.toBuilder().setStep(kept.get(0)).build())
                    .readAll();
        });
    }

    private static CompletableFuture<JobStatus> pollUntilDone(Operation operation, long jobId) {
        // Each answer comes well within the timeout, and is progress.
        Duration wait =
                Collections.min(List.of(LONGEST_POLL, operation.timeout().dividedBy(2)));
        return JobStatus.fetch(operation, jobId, wait)
                .thenCompose(job -> job.isDone() ? completedFuture(job) : pollUntilDone(operation, jobId));
    }
}
