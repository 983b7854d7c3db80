namespace GpuFrame;

/// <summary>A failure of gpuframe's. Its message gives the operation, the value and the fix.</summary>
public sealed class GpuFrameException : Exception
{
    internal GpuFrameException(ErrorCode code, string message)
        : base(message) => Code = code;

    /// <summary>What kind of thing went wrong.</summary>
    public ErrorCode Code { get; }
}
