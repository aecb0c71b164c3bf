package dev.lenswork;

import dev.lenswork.v1.StepState;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** One step of a job, as it was when the server was asked. */
public final class JobStep {
    private final JobStatus job;
    private final dev.lenswork.v1.JobStep step;

    JobStep(JobStatus job, dev.lenswork.v1.JobStep step) {
        this.job = job;
        this.step = step;
    }

    /** {@return the step's name in the DSA} */
    public String name() {
        return step.getName();
    }

    /** {@return "map", "filter", "output" and so on} */
    public String kind() {
        return step.getKind();
    }

    /** {@return whether it is pending, running or waiting for a review, or how it ended} */
    public StepState state() {
        return step.getState();
    }

    /** {@return whether the step has results to read} */
    public boolean isOutputStep() {
        return step.getIsOutput();
    }

    /** {@return whether the step has ended well} */
    public boolean isCompleted() {
        return state() == StepState.STEP_STATE_COMPLETED;
    }

    /** {@return whether this output has been read to its end} */
    public boolean isResultsRetrieved() {
        return step.getResultsRetrieved();
    }

    /** {@return how many rows it has taken} */
    public long rowsIn() {
        return step.getRowsIn();
    }

    /** {@return how many rows it has passed on} */
    public long rowsOut() {
        return step.getRowsOut();
    }

    /** {@return how many bad rows it has set aside} */
    public long rowsRejected() {
        return step.getRowsRejected();
    }

    /** {@return the time from its start to its end} */
    public Duration duration() {
        return Duration.ofSeconds(
                step.getDuration().getSeconds(), step.getDuration().getNanos());
    }

    /**
     * Reads this output, as {@link Job#getResultStepData} does.
     *
     * @param server the job's server
     * @param wait whether to wait for the step to complete
     * @return its records
     */
    public TransformedRecords getResults(TransformServer server, boolean wait) {
        return Futures.await(getResultsAsync(server, wait));
    }

    /**
     * Does what {@link #getResults} does, without blocking.
     *
     * @param server the job's server
     * @param wait whether to wait for the step to complete
     * @return its records
     */
    public CompletableFuture<TransformedRecords> getResultsAsync(TransformServer server, boolean wait) {
        return new Job(server, job).getResultStepDataAsync(job.id(), name(), wait);
    }

    @Override
    public String toString() {
        return "JobStep[name=" + name() + ", state=" + state() + ", rowsOut=" + rowsOut() + "]";
    }
}
