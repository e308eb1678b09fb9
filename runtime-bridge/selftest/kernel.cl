/* Launched in workgroups of 64. TAG differs from target to target, and so tells which entry of a bundle ran. */
kernel void selftest(global unsigned *numbers, global unsigned *tag, unsigned seed)
{
    unsigned i = __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();
    numbers[i] = numbers[i] + seed * 3 + i;
    *tag = TAG;
}
