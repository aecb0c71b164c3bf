import java.util.ArrayList;
import java.util.List;
import org.apache.hop.core.HopEnvironment;
import org.apache.hop.core.Result;
import org.apache.hop.core.RowMetaAndData;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.logging.DefaultLogLevel;
import org.apache.hop.core.logging.LogLevel;
import org.apache.hop.core.logging.LoggingRegistry;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.RowMeta;
import org.apache.hop.core.row.value.ValueMetaInteger;
import org.apache.hop.pipeline.PipelineHopMeta;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.RowProducer;
import org.apache.hop.pipeline.engines.local.LocalPipelineEngine;
import org.apache.hop.pipeline.transform.RowAdapter;
import org.apache.hop.pipeline.transform.TransformMeta;
import org.apache.hop.pipeline.transforms.dummy.DummyMeta;
import org.apache.hop.pipeline.transforms.injector.InjectorMeta;
import org.apache.hop.workflow.WorkflowHopMeta;
import org.apache.hop.workflow.WorkflowMeta;
import org.apache.hop.workflow.action.ActionMeta;
import org.apache.hop.workflow.actions.dummy.ActionDummy;
import org.apache.hop.workflow.actions.start.ActionStart;
import org.apache.hop.workflow.engines.local.LocalWorkflowEngine;

/**
 * Runs a fresh workflow for each row, as Hop's Workflow Executor does, and prints the seconds, the
 * rows that came back and their sum of qty. That transform is a plugin and takes no part: this is
 * the engine's share of its cost. With "start" the child is only a Start action. With "pipeline" it
 * also passes its row through Injector and Dummy. Neither computes anything.
 */
final class W6Hop {
  private static final long WARM_UP_NANOS = 8_000_000_000L;

  private W6Hop() {}

  /** Stands in for the Pipeline action, also a plugin, which would load its pipeline on each run. */
  private static final class RunPipeline extends ActionDummy {
    private final PipelineMeta definition = new PipelineMeta();

    RunPipeline() {
      TransformMeta in = new TransformMeta("in", new InjectorMeta());
      TransformMeta out = new TransformMeta("out", new DummyMeta());
      definition.addTransform(in);
      definition.addTransform(out);
      definition.addPipelineHop(new PipelineHopMeta(in, out));
    }

    @Override
    public Result execute(Result given, int number) {
      List<RowMetaAndData> rows = new ArrayList<>();
      LocalPipelineEngine pipeline = new LocalPipelineEngine(definition, this, this);
      try {
        pipeline.prepareExecution();
        pipeline.getTransform("out", 0).addRowListener(new RowAdapter() {
          @Override
          public void rowWrittenEvent(IRowMeta fields, Object[] row) {
            rows.add(new RowMetaAndData(fields, row));
          }
        });
        // The input is complete before the threads start, so that Injector never waits for it.
        RowProducer input = pipeline.addRowProducer("in", 0);
        given.getRows().forEach(row -> input.putRow(row.getRowMeta(), row.getData()));
        input.finished();
        pipeline.startThreads();
      } catch (HopException error) {
        throw new IllegalStateException(error);
      }
      pipeline.waitUntilFinished();
      Result result = pipeline.getResult();
      result.setRows(rows);
      return result;
    }
  }

  private static String run(WorkflowMeta child, long children) throws HopException {
    IRowMeta fields = new RowMeta();
    fields.addValueMeta(new ValueMetaInteger("id"));
    fields.addValueMeta(new ValueMetaInteger("qty"));
    long count = 0;
    long sum = 0;
    long start = System.nanoTime();
    for (long id = 1; id <= children; id++) {
      LocalWorkflowEngine workflow = new LocalWorkflowEngine(child);
      workflow.setSourceRows(List.of(new RowMetaAndData(fields, id, id % 100)));
      Result result = workflow.startExecution();
      if (!result.getResult() || result.getNrErrors() > 0) {
        throw new IllegalStateException("child " + id + " failed");
      }
      for (RowMetaAndData row : result.getRows()) {
        count++;
        sum += row.getInteger(1);
      }
      // In Hop's favour: the Workflow Executor leaves these, and a full registry slows each run.
      LoggingRegistry.getInstance().removeIncludingChildren(workflow.getLogChannelId());
    }
    return (System.nanoTime() - start) / 1e9 + " " + count + " " + sum;
  }

  public static void main(String[] arguments) throws HopException {
    HopEnvironment.init();
    DefaultLogLevel.setLogLevel(LogLevel.NOTHING);
    WorkflowMeta child = new WorkflowMeta();
    ActionMeta start = new ActionMeta(new ActionStart("start"));
    child.addAction(start);
    if (arguments[0].equals("pipeline")) {
      ActionMeta pipeline = new ActionMeta(new RunPipeline());
      pipeline.setName("pipeline");
      child.addAction(pipeline);
      child.addWorkflowHop(new WorkflowHopMeta(start, pipeline));
    }
    long warm = System.nanoTime() + WARM_UP_NANOS;
    while (System.nanoTime() < warm) {
      run(child, 100);
    }
    System.out.println(run(child, Long.parseLong(arguments[1])));
  }
}
