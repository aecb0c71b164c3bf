package dev.lenswork;

import com.google.protobuf.Timestamp;
import dev.lenswork.v1.Delivery;
import dev.lenswork.v1.ErrorReason;
import dev.lenswork.v1.GetJobRequest;
import dev.lenswork.v1.JobError;
import dev.lenswork.v1.JobServiceGrpc;
import dev.lenswork.v1.JobState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A job, as it was when the server was asked. It is immutable. */
public final class JobStatus {
    private final dev.lenswork.v1.Job job;

    JobStatus(dev.lenswork.v1.Job job) {
        this.job = job;
    }

    /** The server answers when the job has ended, or after {@code wait}. */
    static CompletableFuture<JobStatus> fetch(Operation operation, long jobId, Duration wait) {
        var request = GetJobRequest.newBuilder().setJobId(jobId);
        request.getWaitBuilder().setSeconds(wait.toSeconds()).setNanos(wait.toNanosPart());
        return operation
                .ask(JobServiceGrpc.getGetJobMethod(), request.build())
                .thenApply(answer -> new JobStatus(answer.getJob()));
    }

    /** {@return the job's id} */
    public long id() {
        return job.getId();
    }

    /** {@return the name of the DSA that it runs} */
    public String dsa() {
        return job.getDsa();
    }

    /** {@return the description that it was started with} */
    public String description() {
        return job.getDescription();
    }

    /** {@return its priority} */
    public Priority priority() {
        return Priority.of(job.getPriority());
    }

    /** {@return the locale of its output} */
    public String locale() {
        return job.getLocale();
    }

    /** {@return the DSA's parameters for this job} */
    public Map<String, String> params() {
        return job.getParamsMap();
    }

    /** {@return the name of the token that started it, which is empty on a server without tokens} */
    public String owner() {
        return job.getOwner();
    }

    /** {@return whether it is queued, running or waiting for a review, or how it ended} */
    public JobState state() {
        return job.getState();
    }

    /** {@return whether it has completed, failed or been cancelled} */
    public boolean isDone() {
        return switch (state()) {
            case JOB_STATE_COMPLETED, JOB_STATE_FAILED, JOB_STATE_CANCELLED -> true;
            default -> false;
        };
    }

    /** {@return whether every output has been read to its end} */
    public boolean isResultsRetrieved() {
        return job.getResultsRetrieved();
    }

    /** {@return why it did not complete, if it failed or was cancelled} */
    public Optional<JobError> error() {
        return job.hasError() ? Optional.of(job.getError()) : Optional.empty();
    }

    /** {@return its steps, in the order of the DSA's file} */
    public List<JobStep> steps() {
        return job.getStepsList().stream().map(step -> new JobStep(this, step)).toList();
    }

    /** {@return its mails and uploads, which go on after it has completed} */
    public List<Delivery> deliveries() {
        return job.getDeliveriesList();
    }

    /** {@return the reading of its input, if the DSA has one} */
    public Optional<JobStep> input() {
        return job.hasInput() ? Optional.of(new JobStep(this, job.getInput())) : Optional.empty();
    }

    /** {@return what {@code Job.planTime} gives in its DSA} */
    public Instant planTime() {
        return instant(job.getPlanTime());
    }

    /** {@return when the server took it} */
    public Instant createTime() {
        return instant(job.getCreateTime());
    }

    /** {@return when it left the queue, if it has} */
    public Optional<Instant> startTime() {
        return job.hasStartTime() ? Optional.of(instant(job.getStartTime())) : Optional.empty();
    }

    /** {@return when it ended, if it has} */
    public Optional<Instant> endTime() {
        return job.hasEndTime() ? Optional.of(instant(job.getEndTime())) : Optional.empty();
    }

    /** {@return when it and its results will be deleted, once it has ended} */
    public Optional<Instant> expireTime() {
        return job.hasExpireTime() ? Optional.of(instant(job.getExpireTime())) : Optional.empty();
    }

    @Override
    public String toString() {
        return "JobStatus[id=" + id() + ", dsa=" + dsa() + ", state=" + state() + "]";
    }

    /** Throws what a read of the results of a job that has ended would. */
    void requireCompleted() {
        if (state() == JobState.JOB_STATE_FAILED) {
            throw new JobFailedException(
                            "job " + id() + " failed: " + job.getError().getMessage(), null)
                    .about(id());
        }
        if (state() == JobState.JOB_STATE_CANCELLED) {
            throw LensworkException.of(
                            ErrorReason.ERROR_REASON_JOB_CANCELLED_VALUE, "job " + id() + " was cancelled", null)
                    .about(id());
        }
    }

    String separator() {
        return job.getSeparator();
    }

    static Instant instant(Timestamp time) {
        return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
    }
}
