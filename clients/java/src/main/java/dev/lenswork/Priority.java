package dev.lenswork;

/** How urgent a job is. Each priority has its own slots, so jobs of one never queue behind jobs of another. */
public enum Priority {
    /** For large batches. */
    LOW,
    /** The default. */
    MEDIUM,
    /** For small jobs that someone is waiting for. */
    HIGH;

    /**
     * Finds a priority by its name.
     *
     * @param name "Low", "Medium" or "High", in any case
     * @return that priority
     * @throws InvalidInputException for any other name
     */
    public static Priority of(String name) {
        for (Priority priority : values()) {
            if (priority.name().equalsIgnoreCase(name)) {
                return priority;
            }
        }
        throw new InvalidInputException("`" + name + "` is not a priority; use Low, Medium or High");
    }

    static Priority of(dev.lenswork.v1.Priority wire) {
        return switch (wire) {
            case PRIORITY_LOW -> LOW;
            case PRIORITY_HIGH -> HIGH;
            default -> MEDIUM;
        };
    }

    dev.lenswork.v1.Priority toWire() {
        return dev.lenswork.v1.Priority.valueOf("PRIORITY_" + name());
    }
}
