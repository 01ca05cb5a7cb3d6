/// A database of rocmProfileData. Node 2 ran a graph, and the monitor read these clocks from GPUs 0 and up.
pub fn rpd(clocks: &[u32]) -> Vec<u8> {
    let mut script = "
        CREATE TABLE rocpd_string (id, string);
        INSERT INTO rocpd_string VALUES (1, 'UserMarker'), (2, 'hipGraphLaunch'), (3, 'Task'), (4, 'gemm'), (5, 'decode');
        CREATE TABLE rocpd_api (id, pid, tid, start, end, apiName_id, args_id);
        INSERT INTO rocpd_api VALUES (1, 5, 6, 0, 90, 1, 5), (2, 5, 6, 10, 20, 2, NULL);
        CREATE TABLE rocpd_op (id, gpuId, queueId, start, end, description_id, opType_id);
        INSERT INTO rocpd_op VALUES (1, 2, 0, 30, 40, 4, 3), (2, 2, 0, 50, 60, 4, 3);
        CREATE TABLE rocpd_api_ops (api_id, op_id);
        INSERT INTO rocpd_api_ops VALUES (2, 1), (2, 2);
        CREATE TABLE rocpd_monitor (id, deviceType, deviceId, monitorType, start, end, value);"
        .to_owned();
    for (device, clock) in clocks.iter().enumerate() {
        script += &format!(
            "INSERT INTO rocpd_monitor VALUES ({device}, 'gpu', {device}, 'sclk', 3, 90, '{clock}');"
        );
    }
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    rusqlite::Connection::open(&file)
        .and_then(|database| database.execute_batch(&script))
        .expect("valid SQL");
    std::fs::read(file).expect("the database")
}
