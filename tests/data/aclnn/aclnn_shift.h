aclnnStatus aclnnShiftGetWorkspaceSize(const aclTensor *x, const aclTensor *biasOptional,
                                       const aclIntArray *sizesOptional, aclTensor *stateRef, int64_t step,
                                       double ratio, char *modeOptional, bool exact, const aclIntArray *axesOptional,
                                       const aclTensor *yOut, uint64_t *workspaceSize, aclOpExecutor **executor);

aclnnStatus aclnnHandMadeGetWorkspaceSize(const aclTensor *x, uint64_t *workspaceSize, aclOpExecutor **executor);
